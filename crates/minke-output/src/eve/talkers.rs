//! The `talkers` record.

use minke_capture::Timestamp;
use minke_proto::Record;

use super::Eve;
use crate::json::Json;
use crate::{Ranking, Talker};

impl Eve {
    pub fn talkers(&mut self, time: Timestamp, ranking: &Ranking) {
        if !self.config.talkers {
            return;
        }
        let mut json = self.begin_summary("talkers", time);
        json.text("by", ranking.by.as_bytes());
        json.number("since", ranking.since);
        json.number("packets", ranking.packets);
        json.number("bytes", ranking.bytes);
        json.open_array("top");
        ranking.top.iter().for_each(|talker| describe_talker(&mut json, talker));
        json.finish();
    }
}

pub(super) fn describe_talker(json: &mut Json, talker: &Talker) {
    json.open_object("talker");
    json.text("key", talker.key.as_bytes());
    json.number("packets", talker.packets);
    json.number("bytes", talker.bytes);
    json.number("packets_error", talker.packets_error);
    json.number("bytes_error", talker.bytes_error);
    json.close();
}
