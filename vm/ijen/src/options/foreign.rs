//! The options of `java`, other than `-XX` flags, that have no counterpart here.

/// What becomes of such an option.
#[derive(Clone, Copy)]
pub enum Fate {
    /// It only tunes.
    Accepted,
    /// It gives a size to these `-XX` flags, which only tune.
    Size(&'static [&'static str]),
    /// It gives a fraction to this `-XX` flag, which takes a percentage and only tunes.
    Fraction(&'static str),
    /// With a warning that names the missing feature.
    Ignored(&'static str),
    /// The program would not be the same without this missing feature.
    Refused(&'static str),
    /// HotSpot has dropped it in this release, and still accepts it.
    Removed(&'static str),
    /// HotSpot refuses it too.
    NoLongerSupported,
}

/// A final `*` stands for anything. The first match counts.
const OPTIONS: [(&str, Fate); 14] = [
    ("-javaagent:*", Fate::Refused("Java agents")),
    ("-agentlib:jdwp* -Xrunjdwp*", Fate::Refused("debuggers")),
    ("-agentlib:* -agentpath:* -Xrun*", Fate::Refused("JVMTI agents")),
    ("-XX:StartFlightRecording* -XX:FlightRecorderOptions* -XX:+FlightRecorder", Fate::Refused("Flight Recorder")),
    ("-server -client -native -Xdebug", Fate::Accepted),
    ("-Xmn*", Fate::Size(&["NewSize", "MaxNewSize"])),
    ("-Xminf*", Fate::Fraction("MinHeapFreeRatio")),
    ("-Xmaxf*", Fate::Fraction("MaxHeapFreeRatio")),
    ("-verbose:*", Fate::Accepted),
    ("-Xcheck:jni", Fate::Ignored("checking JNI calls")),
    ("-splash:*", Fate::Ignored("splash screens")),
    ("--illegal-access=*", Fate::Removed("17.0")),
    ("-Xprof", Fate::Removed("10.0")),
    ("-Xbootclasspath:* -Xbootclasspath/p:*", Fate::NoLongerSupported),
];

/// Old spellings that `java` still takes. The last three have a size after them.
const OLD_SPELLINGS: [(&str, &str); 7] = [
    ("-verbosegc", "-verbose:gc"),
    ("-noclassgc", "-Xnoclassgc"),
    ("-verify", "-Xverify:all"),
    ("-verifyremote", "-Xverify:remote"),
    ("-ms", "-Xms"),
    ("-mx", "-Xmx"),
    ("-ss", "-Xss"),
];

pub fn fate(argument: &str) -> Option<Fate> {
    let matches = |pattern: &str| pattern.strip_suffix('*').map_or(argument == pattern, |it| argument.starts_with(it));
    OPTIONS.iter().find(|(patterns, _)| patterns.split(' ').any(matches)).map(|&(_, fate)| fate)
}

/// The old option's name, and the whole argument as it is spelled today.
pub fn respelled(argument: &str) -> Option<(&'static str, String)> {
    OLD_SPELLINGS.iter().find_map(|&(old, new)| {
        let size = argument.strip_prefix(old)?;
        size.bytes().next().is_none_or(|first| first.is_ascii_digit()).then(|| (old, format!("{new}{size}")))
    })
}

pub fn unsupported(flags: &str, feature: &str) -> String {
    format!("Ignoring {flags}: ijen does not support {feature}")
}
