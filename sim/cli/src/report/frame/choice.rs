//! Picks a typical frame among those that have many jobs.

use ashlar_ecs::recording::{JobId, Recording};

const MOST_CANDIDATES: usize = 64;

/// An even sample of the frames that have at least three quarters of the most jobs.
#[derive(Default)]
pub struct BusyFrames {
    candidates: Vec<Recording>,
    most_jobs: usize,
    seen: u64,
    halvings: u32,
}

impl BusyFrames {
    /// `recording` is one frame's.
    pub fn add(&mut self, recording: &Recording) {
        if let Some(last) = self.candidates.last_mut() {
            add_own(last, recording);
        }
        self.most_jobs = self.most_jobs.max(recording.jobs.len());
        let is_busy = |frame: &Recording| 4 * frame.jobs.len() >= (3 * self.most_jobs).max(1);
        if !is_busy(recording) || recording.frames.is_empty() {
            return;
        }
        self.candidates.retain(is_busy);
        if self.candidates.is_empty() {
            (self.seen, self.halvings) = (0, 0);
        }
        if self.seen.trailing_zeros() >= self.halvings {
            self.keep(recording);
        }
        self.seen += 1;
    }

    fn keep(&mut self, recording: &Recording) {
        if self.candidates.len() == MOST_CANDIDATES {
            self.candidates = self.candidates.drain(..).step_by(2).collect();
            self.halvings += 1;
        }
        let mut frame = recording.clone();
        frame.stretches.clear();
        frame.sync_points.clear();
        add_own(&mut frame, recording);
        self.candidates.push(frame);
    }

    /// The frame of median length, which avoids those slowed by cold caches or by the operating
    /// system.
    pub fn typical(&self) -> Option<&Recording> {
        let mut by_length = Vec::from_iter(&self.candidates);
        by_length.sort_by_key(|frame| frame.frames[0].interval.duration());
        by_length.get(by_length.len().saturating_sub(1) / 2).copied()
    }
}

/// Adds what `recording` has of the frame's jobs, which may outlive the frame.
fn add_own(frame: &mut Recording, recording: &Recording) {
    let is_own = |id: &JobId| frame.jobs.binary_search_by_key(id, |job| job.id).is_ok();
    let stretches = recording.stretches.iter().filter(|stretch| is_own(&stretch.job.id));
    frame.stretches.extend(stretches.cloned());
    let sync_points = recording.sync_points.iter().filter(|sync| sync.jobs.iter().any(is_own));
    frame.sync_points.extend(sync_points.cloned());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::rehearsal::Rehearsal;

    #[test]
    fn it_is_busy_and_neither_cold_nor_held_up() {
        let (mut rehearsal, mut busy) = (Rehearsal::new(), BusyFrames::default());
        assert!(busy.typical().is_none());
        for frame in 0..2000 {
            let (jobs, microseconds) = match frame {
                300 => (9, 500),
                300.. if frame % 7 == 0 => (8, 9000),
                300.. if frame % 2 == 0 => (8, 100),
                _ => (2, 1),
            };
            busy.add(&rehearsal.frame(jobs, microseconds));
            assert!(busy.candidates.len() <= MOST_CANDIDATES);
        }
        let typical = busy.typical().unwrap();
        assert_eq!(typical.frames[0].interval.duration().as_micros(), 811);
        assert!(busy.candidates.last().unwrap().frames[0].number > 1900);
    }

    #[test]
    fn it_has_its_own_jobs_even_if_they_outlive_it() {
        let (mut rehearsal, mut busy) = (Rehearsal::new(), BusyFrames::default());
        rehearsal.waits = false;
        [1, 5, 1, 1].into_iter().for_each(|jobs| busy.add(&rehearsal.frame(jobs, 1)));
        let typical = busy.typical().unwrap();
        assert_eq!((typical.stretches.len(), typical.sync_points.len()), (5, 1));
        assert!(typical.stretches.iter().all(|stretch| stretch.job.frame == Some(1)));
    }
}
