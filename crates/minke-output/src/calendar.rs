//! Packet time as a date, in UTC, so that a capture gives the same logs on every machine.

use minke_capture::Timestamp;

const SECONDS_IN_DAY: u64 = 86_400;

/// Formats times. It remembers the last date, which neighbouring records nearly always share.
#[derive(Debug)]
pub(crate) struct Calendar {
    day: u64,
    /// That day as `YYYY-MM-DD`.
    date: [u8; 10],
}

impl Default for Calendar {
    fn default() -> Self {
        Self { day: 0, date: date_of(0) }
    }
}

impl Calendar {
    /// `2013-03-07T21:42:07.009855+0000`
    pub fn push_iso(&mut self, out: &mut Vec<u8>, time: Timestamp) {
        let mut text = *b"YYYY-MM-DDThh:mm:ss.uuuuuu+0000";
        text[..10].copy_from_slice(&self.date(time));
        text[11..26].copy_from_slice(&clock(time));
        out.extend_from_slice(&text);
    }

    /// `03/07/2013-21:42:07.009855`
    pub fn push_month_first(&mut self, out: &mut Vec<u8>, time: Timestamp) {
        let [y0, y1, y2, y3, _, m0, m1, _, d0, d1] = self.date(time);
        out.extend_from_slice(&[m0, m1, b'/', d0, d1, b'/', y0, y1, y2, y3, b'-']);
        out.extend_from_slice(&clock(time));
    }

    /// `2013-03-07 21:42:07.009`
    pub fn push_readable(&mut self, out: &mut Vec<u8>, time: Timestamp) {
        out.extend_from_slice(&self.date(time));
        out.push(b' ');
        out.extend_from_slice(&clock(time)[..12]);
    }

    fn date(&mut self, time: Timestamp) -> [u8; 10] {
        let day = time.seconds() / SECONDS_IN_DAY;
        if day != self.day {
            *self = Self { day, date: date_of(day) };
        }
        self.date
    }
}

/// A time as EVE writes it.
pub fn iso_time(time: Timestamp) -> String {
    let mut text = Vec::new();
    Calendar::default().push_iso(&mut text, time);
    text.into_iter().map(char::from).collect()
}

fn clock(time: Timestamp) -> [u8; 15] {
    let second = time.seconds() % SECONDS_IN_DAY;
    let mut text = *b"hh:mm:ss.uuuuuu";
    fill_digits(&mut text[0..2], second / 3600);
    fill_digits(&mut text[3..5], second / 60 % 60);
    fill_digits(&mut text[6..8], second % 60);
    fill_digits(&mut text[9..], time.nanos() / 1000 % 1_000_000);
    text
}

/// The date `day` days after 1970-01-01.
fn date_of(day: u64) -> [u8; 10] {
    // Years are counted from 1 March of the year 0, which puts each leap day at the end of a
    // year, and in eras of 400 years, after which the calendar repeats.
    const DAYS_IN_ERA: u64 = 146_097;
    let day = day + 719_468;
    let (era, day_of_era) = (day / DAYS_IN_ERA, day % DAYS_IN_ERA);
    let year = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year + year / 4 - year / 100);
    let months_from_march = (5 * day_of_year + 2) / 153;

    let mut text = *b"YYYY-MM-DD";
    fill_digits(&mut text[0..4], era * 400 + year + u64::from(months_from_march >= 10));
    fill_digits(&mut text[5..7], (months_from_march + 2) % 12 + 1);
    fill_digits(&mut text[8..], day_of_year - (153 * months_from_march + 2) / 5 + 1);
    text
}

#[inline]
fn fill_digits(digits: &mut [u8], mut value: u64) {
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_date_agrees_with_counting_days() {
        let mut days = 0..;
        for year in 1970..=2554 {
            let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let lengths = [31, 28 + u32::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
            for (month, length) in (1..).zip(lengths) {
                for day in 1..=length {
                    let expected = format!("{year}-{month:02}-{day:02}");
                    assert_eq!(date_of(days.next().unwrap()), expected.as_bytes());
                }
            }
        }
    }

    #[test]
    fn the_remembered_date_follows_time_both_ways() {
        let mut calendar = Calendar::default();
        for (nanos, expected) in [
            (1_362_692_527_009_855_999, "2013-03-07T21:42:07.009855+0000"),
            (u64::MAX, "2554-07-21T23:34:33.709551+0000"),
            (0, "1970-01-01T00:00:00.000000+0000"),
        ] {
            let mut out = Vec::new();
            calendar.push_iso(&mut out, Timestamp::from_nanos(nanos));
            assert_eq!(out, expected.as_bytes());
        }
    }
}
