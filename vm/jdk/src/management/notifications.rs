//! The thread that tells listeners of collections and of pools that cross a threshold. It runs only while that is wanted.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use ijen_runtime::errors::OUT_OF_MEMORY;
use ijen_runtime::{Collected, Global, Handle, JResult, Series, Thread, Value, vm};
use parking_lot::Mutex;

use super::collector;
use super::memory::{Manager, Pool, Usage};
use crate::natives::{Natives, natives};
use crate::{java, jni};

const SENSOR: &str = "sun/management/Sensor";
/// Listeners that fall further behind miss collections.
const MAX_PENDING: usize = 1024;
/// How often pools with a usage threshold are looked at between collections.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub const NATIVES: Natives = natives! {
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => |thread: &mut Thread, this: Handle, _: Handle, is_on: bool| {
            let collector = Manager::of(this);
            change(thread, |wishes| {
                wishes.reported.retain(|&other| other != collector);
                wishes.reported.extend(is_on.then_some(collector));
            })
        },
    }
    "sun/management/MemoryPoolImpl" {
        "setPoolUsageSensor" => |_: &mut Thread, this: Handle, sensor: Handle| watch(Pool::of(this), When::Always, sensor),
        "setPoolCollectionSensor" => |_: &mut Thread, this: Handle, sensor: Handle| watch(Pool::of(this), When::Collected, sensor),
        "setUsageThreshold0" => |thread: &mut Thread, this: Handle, _old: i64, new: i64| {
            set_threshold(thread, Pool::of(this), When::Always, new)
        },
        "setCollectionThreshold0" => |thread: &mut Thread, this: Handle, _old: i64, new: i64| {
            set_threshold(thread, Pool::of(this), When::Collected, new)
        },
    }
};

/// When a pool's use is compared with a threshold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    /// The sensor goes off once each time the use rises past the threshold.
    Always,
    /// The sensor goes off after each collection that leaves too much.
    Collected,
}

struct Watch {
    pool: Pool,
    when: When,
    sensor: Global,
    /// Zero is none.
    threshold: usize,
    is_exceeded: bool,
}

struct Wishes {
    /// The collectors that have listeners.
    reported: Vec<Manager>,
    watches: Vec<Watch>,
}

static WISHES: Mutex<Wishes> = Mutex::new(Wishes { reported: Vec::new(), watches: Vec::new() });

impl Wishes {
    /// `None` if no thread is needed, and otherwise how long it may wait for a collection.
    fn patience(&self) -> Option<Duration> {
        let has = |when| self.watches.iter().any(|watch| watch.when == when && watch.threshold > 0);
        if has(When::Always) {
            Some(POLL_INTERVAL)
        } else {
            (!self.reported.is_empty() || has(When::Collected)).then_some(Duration::MAX)
        }
    }
}

fn watch(pool: Pool, when: When, sensor: Handle) {
    WISHES.lock().watches.push(Watch { pool, when, sensor: Global::new(sensor), threshold: 0, is_exceeded: false });
}

fn set_threshold(thread: &mut Thread, pool: Pool, when: When, threshold: i64) -> JResult<()> {
    change(thread, |wishes| {
        let watches = wishes.watches.iter_mut().filter(|watch| watch.pool == pool && watch.when == when);
        watches.for_each(|watch| watch.threshold = threshold as usize);
    })
}

/// Replaces the thread if it has to wait differently. The old one ends when it loses its channel.
fn change(thread: &mut Thread, edit: impl FnOnce(&mut Wishes)) -> JResult<()> {
    let mut wishes = WISHES.lock();
    let before = wishes.patience();
    edit(&mut wishes);
    let patience = wishes.patience();
    if patience == before {
        return Ok(());
    }
    let (listener, collections) = mpsc::sync_channel(MAX_PENDING);
    vm().set_collection_listener(patience.map(|_| listener));
    drop(wishes);
    let Some(patience) = patience else { return Ok(()) };
    let notifier = std::thread::Builder::new().stack_size(4 << 20).spawn(move || serve(collections, patience));
    notifier.map(drop).map_err(|_| thread.throw(OUT_OF_MEMORY, "unable to create native thread"))
}

fn serve(collections: Receiver<Series>, patience: Duration) {
    let describe = |thread: &mut Thread| (None, thread.new_string("Notification Thread").ok());
    let Some(mut thread) = jni::attach_current(true, describe) else { return };
    loop {
        let received = collections.recv_timeout(patience);
        thread.resume();
        // A listener that throws must not keep later news from the others.
        thread.scope(|thread| _ = notify(thread, received.ok()).map_err(|thrown| thread.catch(thrown)));
        thread.suspend();
        if matches!(received, Err(RecvTimeoutError::Disconnected)) {
            jni::detach_current();
            return;
        }
    }
}

fn notify(thread: &mut Thread, series: Option<Series>) -> JResult<()> {
    let Series { count, last: collected, .. } = series.unwrap_or_default();
    let mut wishes = WISHES.lock();
    let reported = collected.filter(|collected| wishes.reported.contains(&Manager::collector_of(collected)));
    let news = wishes.watches.iter_mut().filter_map(|watch| Some((watch.check(collected)?, &watch.sensor)));
    let news: Vec<(News, Handle)> = news.map(|(news, sensor)| (news, thread.local(sensor.handle()))).collect();
    drop(wishes);
    for (news, sensor) in news {
        match news {
            News::Exceeded(usage) => {
                let arguments = [sensor.into(), Value::Int(1), usage.to_java(thread)?.into()];
                java::call(thread, SENSOR, "trigger(ILjava/lang/management/MemoryUsage;)V", &arguments)?
            }
            News::Recovered => java::call(thread, SENSOR, "clear()V", &[sensor.into()])?,
        };
    }
    reported.map_or(Ok(()), |collected| collector::notify(thread, count, collected))
}

enum News {
    Exceeded(Usage),
    Recovered,
}

impl Watch {
    fn check(&mut self, collected: Option<Collected>) -> Option<News> {
        let collected = collected.filter(|collected| Manager::collector_of(collected).pools().contains(&self.pool));
        let usage = match (self.when, collected) {
            (When::Collected, Some(collected)) => self.pool.usage_with(collected.after),
            (When::Collected, None) if self.threshold > 0 => return None,
            _ => self.pool.usage(),
        };
        let is_exceeded = self.threshold > 0 && usage.fill.used >= self.threshold;
        let was_exceeded = std::mem::replace(&mut self.is_exceeded, is_exceeded);
        if is_exceeded {
            (!was_exceeded || self.when == When::Collected).then_some(News::Exceeded(usage))
        } else {
            was_exceeded.then_some(News::Recovered)
        }
    }
}
