//! The client of a build without Kafka. Its types have no values, so only their constructors can run.
#![allow(missing_docs)]

use std::time::Duration;

use crate::{Cluster, Event, Failures, KafkaError, Message};

pub enum Producer {}

impl Producer {
    pub fn new(_: &Cluster) -> Result<Self, KafkaError> {
        Err(KafkaError::Absent)
    }

    pub fn partitions(&self, _: &str) -> Option<usize> {
        match *self {}
    }

    pub fn send(&self, _: Message) -> bool {
        match *self {}
    }

    pub fn flush(&self, _: Duration) -> bool {
        match *self {}
    }

    pub fn take_failures(&self) -> Failures {
        match *self {}
    }
}

pub enum Consumer {}

impl Consumer {
    pub fn join(_: &Cluster, _: &str, _: &str) -> Result<Self, KafkaError> {
        Err(KafkaError::Absent)
    }

    pub fn alone(_: &Cluster, _: &str) -> Result<Self, KafkaError> {
        Err(KafkaError::Absent)
    }

    pub fn follow_from_now(&self) -> bool {
        match *self {}
    }

    pub fn poll(&self, _: Duration) -> Vec<Event> {
        match *self {}
    }

    pub fn committed_note(&self, _: i32) -> Option<String> {
        match *self {}
    }

    pub fn commit(&self, _: &[(i32, i64, String)]) {
        match *self {}
    }
}
