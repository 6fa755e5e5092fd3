//! The few fields of an EVE record that are counted.

use std::borrow::Cow;
use std::net::IpAddr;

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Record<'a> {
    #[serde(borrow)]
    pub event_type: Cow<'a, str>,
    #[serde(borrow, default)]
    timestamp: Cow<'a, str>,
    pub flow_id: Option<u64>,
    #[serde(borrow, default)]
    src_ip: Cow<'a, str>,
    #[serde(borrow, default)]
    dest_ip: Cow<'a, str>,
    #[serde(borrow)]
    pub alert: Option<Alert<'a>>,
    pub flow: Option<Flow>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Alert<'a> {
    pub gid: u32,
    pub signature_id: u32,
    pub severity: u8,
    #[serde(borrow)]
    pub signature: Cow<'a, str>,
    #[serde(borrow)]
    pub category: Cow<'a, str>,
    #[serde(borrow)]
    pub action: Cow<'a, str>,
    #[serde(borrow)]
    pub rule: Cow<'a, str>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Flow {
    pub bytes_toserver: u64,
    pub bytes_toclient: u64,
}

impl Record<'_> {
    /// The source and the destination, in the shortest spelling.
    pub(super) fn hosts(&self) -> [Option<IpAddr>; 2] {
        [&self.src_ip, &self.dest_ip].map(|text| text.parse().ok())
    }

    /// The second since 1970 of a time such as `2013-03-07T21:42:07.009855+0100`.
    pub(super) fn second(&self) -> Option<i64> {
        let text = &*self.timestamp;
        let number = |text: &str, at: usize, digits: usize| {
            text.get(at..at + digits)?.parse::<u16>().ok().map(i64::from)
        };
        let [month, day, hour, minute, second] = [5, 8, 11, 14, 17].map(|at| number(text, at, 2));
        // Years are counted from March, which puts each leap day at the end of one.
        let (year, month) = (number(text, 0, 4)? - i64::from(month? < 3), (month? + 9) % 12);
        let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day?
            - 719_469;
        let zone = text
            .get(19..)?
            .trim_start_matches(|character: char| character == '.' || character.is_ascii_digit());
        let minutes = number(zone, 1, 2).map_or(0, |hours| {
            60 * hours + number(zone, zone.len() - 2, 2).filter(|_| zone.len() > 3).unwrap_or(0)
        });
        Some(
            ((days * 24 + hour?) * 60 + minute?
                - if zone.starts_with('-') { -minutes } else { minutes })
                * 60
                + second?,
        )
    }
}

#[cfg(test)]
mod tests {
    use minke_capture::Timestamp;

    use super::Record;

    fn second(time: &str) -> Option<i64> {
        serde_json::from_str::<Record>(&format!(r#"{{"event_type":"","timestamp":"{time}"}}"#))
            .unwrap()
            .second()
    }

    #[test]
    fn times_are_read_as_they_are_written_in_any_zone() {
        for written in (0..5_000_000_000).step_by(7_777_777) {
            assert_eq!(
                second(&minke_output::iso_time(Timestamp::default().plus_seconds(written))),
                Some(written as i64)
            );
        }
        for time in [
            "1970-01-02T05:30:00.5+0530",
            "1970-01-01T23:00:00-01:00",
            "1970-01-02T00:00:00Z",
            "1970-01-02T02:00:00+02",
        ] {
            assert_eq!(second(time), Some(86_400), "{time}");
        }
        assert_eq!(second("é970-01-02T00:00:00"), None);
    }
}
