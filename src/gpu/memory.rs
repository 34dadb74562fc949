//! Buffers that are kept for reuse, and the bind groups that name them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

const MAX_FREE: usize = 64;
const MAX_GROUPS: usize = 1024;

pub(super) fn bytes(words: usize) -> u64 {
    4 * words as u64
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What one binding holds.
pub(super) struct Piece {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub words: usize,
    pub id: u64,
}

impl Piece {
    pub(super) fn new(buffer: wgpu::Buffer, offset: u64, words: usize) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { buffer, offset, words, id: COUNT.fetch_add(1, Relaxed) }
    }

    pub(super) fn slice(&self) -> wgpu::BufferSlice<'_> {
        self.buffer.slice(self.offset..self.offset + bytes(self.words))
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// The most words that are kept.
    pub room: usize,
    /// The oldest first.
    free: Vec<Piece>,
    /// By the ids of their pieces.
    groups: HashMap<[u64; 7], wgpu::BindGroup>,
}

impl Memory {
    pub(super) fn take(&mut self, words: usize) -> Option<Piece> {
        self.free
            .iter()
            .rposition(|piece| piece.words == words)
            .map(|place| self.free.remove(place))
    }

    /// Work that is still queued on it comes before any that reuses it.
    pub(super) fn keep(&mut self, piece: Piece) {
        self.free.push(piece);
        while self.free.len() > MAX_FREE
            || self.free.iter().map(|piece| piece.words).sum::<usize>() > self.room
        {
            let oldest = self.free.remove(0);
            self.release(oldest);
        }
    }

    /// A bind group would keep its buffer alive.
    pub(super) fn release(&mut self, piece: Piece) {
        self.groups.retain(|ids, _| !ids.contains(&piece.id));
    }

    pub(super) fn release_all(&mut self) {
        (self.free, self.groups) = Default::default();
    }

    pub(super) fn group(&self, ids: &[u64; 7]) -> Option<wgpu::BindGroup> {
        self.groups.get(ids).cloned()
    }

    pub(super) fn keep_group(&mut self, ids: [u64; 7], group: wgpu::BindGroup) {
        if self.groups.len() == MAX_GROUPS {
            self.groups.clear();
        }
        self.groups.insert(ids, group);
    }
}
