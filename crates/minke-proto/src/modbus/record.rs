//! The `modbus` object of EVE records.

use minke_net::Direction::{self, ToClient, ToServer};

use super::Event;
use super::packet::{Access, Category, DIAGNOSTICS, EXCEPTION, Packet, Span, Table, Write};
use crate::messages::{MESSAGE_NOTE, name_of};
use crate::{Part, Record, Transaction};

const FUNCTIONS: &[(u16, &str)] = &[
    (1, "RdCoils"),
    (2, "RdDiscreteInputs"),
    (3, "RdHoldRegs"),
    (4, "RdInputRegs"),
    (5, "WrSingleCoil"),
    (6, "WrSingleReg"),
    (7, "RdExcStatus"),
    (8, "Diagnostic"),
    (11, "GetCommEventCtr"),
    (12, "GetCommEventLog"),
    (15, "WrMultCoils"),
    (16, "WrMultRegs"),
    (17, "ReportServerID"),
    (20, "RdFileRec"),
    (21, "WrFileRec"),
    (22, "MaskWrReg"),
    (23, "RdWrMultRegs"),
    (24, "RdFIFOQueue"),
    (43, "MEI"),
];
const EXCEPTIONS: &[(u16, &str)] = &[
    (1, "IllegalFunction"),
    (2, "IllegalDataAddr"),
    (3, "IllegalDataValue"),
    (4, "ServerDeviceFail"),
    (5, "Ack"),
    (6, "ServerDeviceBusy"),
    (7, "NegAck"),
    (8, "MemParityErr"),
    (10, "GatewayPathUnavailable"),
    (11, "GatewayTargetFailToResp"),
];
const DIAGNOSES: &[(u16, &str)] = &[
    (0, "RetQueryData"),
    (1, "RestartCommOpt"),
    (2, "RetDiagReg"),
    (3, "ChangeInputDelimiter"),
    (4, "ForceListenOnlyMode"),
    (10, "ClearCtrDiagReg"),
    (11, "RetBusMsgCount"),
    (12, "RetBusCommErrCount"),
    (13, "RetBusExcErrCount"),
    (14, "RetServerMsgCount"),
    (15, "RetServerNoRespCount"),
    (16, "RetServerNAKCount"),
    (17, "RetServerBusyCount"),
    (18, "RetBusCharOverrunCount"),
    (19, "RetOverrunErrCount"),
    (20, "ClearOverrunCounterFlag"),
];
const INTERFACES: &[(u16, &str)] = &[(13, "CANOpenGenRefReqResp"), (14, "RdDevId")];
const ERRORS: [(Event, &str); 6] = [
    (Event::InvalidValue, "DATA_VALUE"),
    (Event::ValueMismatch, "DATA_VALUE"),
    (Event::InvalidLength, "DATA_LENGTH"),
    (Event::InvalidExceptionCode, "EXC_CODE"),
    (Event::InvalidFunctionCode, "FUNC_CODE"),
    (Event::InvalidProtocolId, "PROTO_ID"),
];

pub(super) fn describe(transaction: &Transaction, record: &mut dyn Record) {
    record.open_object("modbus");
    record.number("id", transaction.id + 1);
    for (key, direction) in [("request", ToServer), ("response", ToClient)] {
        for part in transaction.side(direction) {
            if let Some(packet) = part.noted_text(MESSAGE_NOTE).and_then(Packet::read) {
                record.open_object(key);
                describe_header(&packet, part, record);
                describe_data(&packet, direction, record);
                record.close();
            }
        }
    }
    record.close();
}

fn describe_header(packet: &Packet<'_>, part: &Part, record: &mut dyn Record) {
    let function = packet.function & !EXCEPTION;
    record.number("transaction_id", packet.id.into());
    record.number("protocol_id", packet.protocol.into());
    record.number("unit_id", packet.unit.into());
    record.number("function_raw", packet.function.into());
    record.text("function_code", name(FUNCTIONS, function.into()));
    let access = Packet { function, ..*packet };
    let table = access.table().map(|table| match table {
        Table::Discretes => "DISCRETES",
        Table::Coils => "COILS",
        Table::Input => "INPUT",
        Table::Holding => "HOLDING",
    });
    let extent = match function {
        5 | 6 => Some("SINGLE | WRITE_SINGLE"),
        15 | 16 | 23 => Some("MULTIPLE | WRITE_MULTIPLE"),
        _ => None,
    };
    let verbs = [access.reads().then_some("READ"), access.writes().then_some("WRITE")];
    describe_flags("access_type", verbs.into_iter().chain([table, extent]).flatten(), record);
    let category = packet.category().map(|category| match category {
        Category::Assigned => "PUBLIC_ASSIGNED",
        Category::Unassigned => "PUBLIC_UNASSIGNED",
        Category::User => "USER_DEFINED",
        Category::Reserved => "RESERVED",
    });
    describe_flags("category", category.into_iter(), record);
    let errors = ERRORS.into_iter().filter(|&(event, _)| part.events().contains(&event.into()));
    describe_flags("error_flags", errors.map(|(_, name)| name), record);
}

fn describe_flags<'a>(
    key: &'static str,
    names: impl Iterator<Item = &'a str>,
    record: &mut dyn Record,
) {
    let mut names: Vec<_> = names.collect();
    names.dedup();
    record.text(key, if names.is_empty() { "NONE".into() } else { names.join(" | ") }.as_bytes());
}

fn name(table: &[(u16, &'static str)], code: u16) -> &'static [u8] {
    name_of(table, code).unwrap_or("Unknown").as_bytes()
}

fn describe_data(packet: &Packet<'_>, direction: Direction, record: &mut dyn Record) {
    let (key, names, code, rest) = match (packet.function, packet.subfunction(), packet.data) {
        (EXCEPTION.., _, &[code]) => ("exception", EXCEPTIONS, code.into(), None),
        (DIAGNOSTICS, Some(code), data) => ("diagnostic", DIAGNOSES, code, data.get(2..)),
        (_, Some(code), data) => ("mei", INTERFACES, code, data.get(1..)),
        _ => {
            return match packet.access(direction) {
                Some(access) => describe_access(&access, record),
                None => record.text("data", packet.data),
            };
        }
    };
    record.open_object(key);
    record.number("raw", code.into());
    record.text("code", name(names, code));
    rest.into_iter().for_each(|data| record.text("data", data));
    record.close();
}

fn describe_access(access: &Access<'_>, record: &mut dyn Record) {
    let mut object = |key, numbers: &[(&'static str, u16)], data: Option<&[u8]>| {
        record.open_object(key);
        numbers.iter().for_each(|&(key, value)| record.number(key, value.into()));
        data.into_iter().for_each(|data| record.text("data", data));
        record.close();
    };
    let bounds = |span: Span| [("address", span.address), ("quantity", span.quantity)];
    if let Some(span) = access.read {
        object("read", &bounds(span), None);
    } else if access.values_read.is_some() {
        object("read", &[], access.values_read);
    }
    match access.write {
        Some(Write::Word { address, value }) => {
            object("write", &[("address", address), ("data", value)], None)
        }
        Some(Write::Multiple { span, values }) => object("write", &bounds(span), Some(values)),
        Some(Write::Mask { address, and, or }) => {
            object("write", &[("address", address), ("and_mask", and), ("or_mask", or)], None);
        }
        None => {}
    }
}
