//! Words on a GPU, in as many buffers as its limits need.

use super::context::{Context, bytes};
use crate::error::{Result, error};

/// What one binding holds.
pub(super) struct Piece {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub words: usize,
}

impl Piece {
    pub(super) fn slice(&self) -> wgpu::BufferSlice<'_> {
        self.buffer.slice(self.offset..self.offset + bytes(self.words))
    }
}

/// Rows of words. No row is split.
pub(super) struct Pieces {
    pub pieces: Vec<Piece>,
    /// The rows in each piece but the last.
    pub rows: usize,
    /// Whether they lie in a buffer of the user's.
    pub is_lent: bool,
}

impl Pieces {
    pub(super) fn new(context: &Context, count: usize, width: usize) -> Result<Self> {
        let rows = context.piece / width;
        if rows == 0 {
            return Err(error!(
                Unsupported,
                "one distribution's table takes {} bytes, more than this GPU can bind",
                bytes(width)
            ));
        }
        // A driver that uses the host's memory may promise any amount, and have the process killed on using it.
        let is_on_host = matches!(
            context.info.device_type,
            wgpu::DeviceType::Cpu | wgpu::DeviceType::IntegratedGpu
        );
        if is_on_host
            && std::hint::black_box(&mut Vec::<u32>::new())
                .try_reserve_exact(count * width)
                .is_err()
        {
            return Err(error!(Device, "the GPU is out of memory"));
        }
        let mut pieces = Vec::new();
        for start in (0..count).step_by(rows) {
            let words = rows.min(count - start) * width;
            pieces.push(Piece { buffer: context.storage(words)?, offset: 0, words });
            // A lost device would hand out dead buffers without end.
            if pieces.len() % 64 == 0 {
                context.with_work(|work| context.confirm(work))?;
            }
        }
        Ok(Self { pieces, rows, is_lent: false })
    }

    pub(super) fn of_words(context: &Context, words: &[u32], width: usize) -> Result<Self> {
        let pieces = Self::new(context, words.len() / width, width)?;
        pieces.write(context, words).map(|()| pieces)
    }

    /// The first `len` words of a user's buffer.
    pub(super) fn of_buffer(context: &Context, buffer: &wgpu::Buffer, len: usize) -> Self {
        let piece = |start: usize| Piece {
            buffer: buffer.clone(),
            offset: bytes(start),
            words: context.piece.min(len - start),
        };
        Self {
            pieces: (0..len).step_by(context.piece).map(piece).collect(),
            rows: context.piece,
            is_lent: true,
        }
    }

    pub(super) fn write(&self, context: &Context, mut words: &[u32]) -> Result<()> {
        self.pieces.iter().try_for_each(|piece| {
            let own = words.split_off(..piece.words).unwrap_or_default();
            context.with_work(|work| context.write(work, &piece.buffer, piece.offset, own))
        })
    }

    pub(super) fn read(&self, context: &Context, mut out: &mut [u32]) -> Result<()> {
        self.pieces.iter().try_for_each(|piece| {
            let own = out.split_off_mut(..piece.words).unwrap_or_default();
            context.with_work(|work| context.read(work, &piece.buffer, piece.offset, own))
        })
    }
}
