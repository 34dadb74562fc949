//! Words on a GPU, in as many buffers as its limits need.

use std::sync::{Arc, Mutex};

use super::context::Context;
use super::memory::{Memory, Piece, bytes, locked};
use crate::error::{Error, Result, error};

#[derive(Default)]
pub(super) struct State {
    /// Whether a queued call may have left some of the words to the CPU.
    pub is_pending: bool,
    /// Whether the user has the buffers, and may read or write them at any time.
    pub is_exposed: bool,
    /// Why the call that wrote them failed.
    pub fault: Option<Error>,
    /// The one word that the host has written.
    pub only: Option<u32>,
}

/// Rows of words. No row is split.
pub(super) struct Pieces {
    pub pieces: Vec<Piece>,
    /// The rows in each piece but the last.
    pub rows: usize,
    /// Whether they lie in a buffer of the user's.
    pub is_lent: bool,
    pub state: Mutex<State>,
    memory: Arc<Mutex<Memory>>,
}

impl Drop for Pieces {
    fn drop(&mut self) {
        let (is_exposed, mut memory) = (locked(&self.state).is_exposed, locked(&self.memory));
        for piece in self.pieces.drain(..) {
            if is_exposed { memory.release(piece) } else { memory.keep(piece) }
        }
    }
}

impl Pieces {
    fn empty(context: &Context, rows: usize) -> Self {
        Self {
            pieces: Vec::new(),
            rows,
            is_lent: false,
            state: Mutex::default(),
            memory: context.memory.clone(),
        }
    }

    pub(super) fn new(context: &Context, count: usize, width: usize, zeroed: bool) -> Result<Self> {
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
        let mut all = Self::empty(context, rows);
        for start in (0..count).step_by(rows) {
            all.pieces.push(context.storage(rows.min(count - start) * width, zeroed)?);
            // A lost device would hand out dead buffers without end.
            if all.pieces.len().is_multiple_of(64) {
                context.wait()?;
            }
        }
        Ok(all)
    }

    pub(super) fn of_words(context: &Context, words: &[u32], width: usize) -> Result<Self> {
        let pieces = Self::new(context, words.len() / width, width, false)?;
        pieces.write(context, words).map(|()| pieces)
    }

    /// The first `len` words of a user's buffer.
    pub(super) fn of_buffer(context: &Context, buffer: &wgpu::Buffer, len: usize) -> Self {
        let piece =
            |start: usize| Piece::new(buffer.clone(), bytes(start), context.piece.min(len - start));
        let mut all = Self::empty(context, context.piece);
        all.pieces.extend((0..len).step_by(context.piece).map(piece));
        (all.is_lent, locked(&all.state).is_exposed) = (true, true);
        all
    }

    pub(super) fn write(&self, context: &Context, mut words: &[u32]) -> Result<()> {
        let mut state = locked(&self.state);
        state.only = words.first().copied().filter(|_| words.len() == 1 && !state.is_exposed);
        drop(state);
        self.pieces.iter().try_for_each(|piece| {
            context.write(piece, words.split_off(..piece.words).unwrap_or_default())
        })
    }

    pub(super) fn read(&self, context: &Context, mut out: &mut [u32]) -> Result<()> {
        self.pieces.iter().try_for_each(|piece| {
            context.read(piece, 0, out.split_off_mut(..piece.words).unwrap_or_default())
        })
    }
}
