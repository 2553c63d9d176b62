//! An in-memory link that loses, delays and reorders messages.

use std::cell::RefCell;
use std::rc::Rc;

use ggrs::{Message, NonBlockingSocket};

const LOSS: f32 = 0.2;
/// In polls of the receiver.
const MOST_DELAY: u32 = 6;

struct InFlight {
    to: usize,
    delay: u32,
    message: Message,
}

pub struct Socket {
    address: usize,
    random: fastrand::Rng,
    in_flight: Rc<RefCell<Vec<InFlight>>>,
}

/// The two ends, whose addresses are 0 and 1.
pub fn lossy_link(seed: u64) -> [Socket; 2] {
    let (in_flight, mut random) = (Rc::default(), fastrand::Rng::with_seed(seed));
    [0, 1].map(|address| Socket {
        address,
        random: random.fork(),
        in_flight: Rc::clone(&in_flight),
    })
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        if self.random.f32() >= LOSS {
            let (delay, message) = (self.random.u32(1..=MOST_DELAY), message.clone());
            self.in_flight.borrow_mut().push(InFlight { to, delay, message });
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let has_arrived = |sent: &mut InFlight| {
            sent.delay -= u32::from(sent.to == self.address);
            sent.delay == 0
        };
        let mut in_flight = self.in_flight.borrow_mut();
        in_flight.extract_if(.., has_arrived).map(|sent| (1 - self.address, sent.message)).collect()
    }
}
