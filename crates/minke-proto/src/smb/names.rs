//! The names that records give to numbers.

#[rustfmt::skip]
const VERSION_1_COMMANDS: &[(u16, &str)] = &[
    (0x00, "CREATE_DIRECTORY"), (0x01, "DELETE_DIRECTORY"), (0x02, "OPEN"), (0x03, "CREATE"),
    (0x04, "CLOSE"), (0x05, "FLUSH"), (0x06, "DELETE"), (0x07, "RENAME"),
    (0x08, "QUERY_INFORMATION"), (0x09, "SET_INFORMATION"), (0x0a, "READ"), (0x0b, "WRITE"),
    (0x0c, "LOCK_BYTE_RANGE"), (0x0d, "UNLOCK_BYTE_RANGE"), (0x0e, "CREATE_TEMPORARY"),
    (0x0f, "CREATE_NEW"), (0x10, "CHECK_DIRECTORY"), (0x11, "PROCESS_EXIT"), (0x12, "SEEK"),
    (0x13, "LOCK_AND_READ"), (0x14, "WRITE_AND_UNLOCK"), (0x24, "LOCKING_ANDX"), (0x25, "TRANS"),
    (0x2b, "ECHO"), (0x2c, "WRITE_AND_CLOSE"), (0x2d, "OPEN_ANDX"), (0x2e, "READ_ANDX"),
    (0x2f, "WRITE_ANDX"), (0x32, "TRANS2"), (0x33, "TRANS2_SECONDARY"), (0x34, "FIND_CLOSE2"),
    (0x71, "TREE_DISCONNECT"), (0x72, "NEGOTIATE_PROTOCOL"), (0x73, "SESSION_SETUP_ANDX"),
    (0x74, "LOGOFF_ANDX"), (0x75, "TREE_CONNECT_ANDX"), (0x80, "QUERY_INFO_DISK"),
    (0xa0, "NT_TRANS"), (0xa1, "NT_TRANS_SECONDARY"), (0xa2, "NT_CREATE_ANDX"),
    (0xa4, "NT_CANCEL"),
];

#[rustfmt::skip]
const VERSION_2_COMMANDS: &[(u16, &str)] = &[
    (0x00, "NEGOTIATE_PROTOCOL"), (0x01, "SESSION_SETUP"), (0x02, "SESSION_LOGOFF"),
    (0x03, "TREE_CONNECT"), (0x04, "TREE_DISCONNECT"), (0x05, "CREATE"), (0x06, "CLOSE"),
    (0x07, "FLUSH"), (0x08, "READ"), (0x09, "WRITE"), (0x0a, "LOCK"), (0x0b, "IOCTL"),
    (0x0c, "CANCEL"), (0x0d, "KEEPALIVE"), (0x0e, "FIND"), (0x0f, "CHANGE_NOTIFY"),
    (0x10, "GET_INFO"), (0x11, "SET_INFO"), (0x12, "OPLOCK_BREAK"),
];

/// Those of [MS-ERREF] that file servers commonly give.
#[rustfmt::skip]
const STATUSES: &[(u32, &str)] = &[
    (0x0, "SUCCESS"), (0x103, "PENDING"), (0x10b, "NOTIFY_CLEANUP"), (0x10c, "NOTIFY_ENUM_DIR"),
    (0x80000005, "BUFFER_OVERFLOW"), (0x80000006, "NO_MORE_FILES"),
    (0x8000002d, "STOPPED_ON_SYMLINK"), (0xc0000001, "UNSUCCESSFUL"),
    (0xc0000002, "NOT_IMPLEMENTED"), (0xc0000003, "INVALID_INFO_CLASS"),
    (0xc0000008, "INVALID_HANDLE"), (0xc000000d, "INVALID_PARAMETER"),
    (0xc000000e, "NO_SUCH_DEVICE"), (0xc000000f, "NO_SUCH_FILE"),
    (0xc0000010, "INVALID_DEVICE_REQUEST"), (0xc0000011, "END_OF_FILE"),
    (0xc0000016, "MORE_PROCESSING_REQUIRED"), (0xc0000022, "ACCESS_DENIED"),
    (0xc0000023, "BUFFER_TOO_SMALL"), (0xc0000033, "OBJECT_NAME_INVALID"),
    (0xc0000034, "OBJECT_NAME_NOT_FOUND"), (0xc0000035, "OBJECT_NAME_COLLISION"),
    (0xc000003a, "OBJECT_PATH_NOT_FOUND"), (0xc000003b, "OBJECT_PATH_SYNTAX_BAD"),
    (0xc0000043, "SHARING_VIOLATION"), (0xc0000054, "FILE_LOCK_CONFLICT"),
    (0xc0000055, "LOCK_NOT_GRANTED"), (0xc0000056, "DELETE_PENDING"),
    (0xc000005e, "NO_LOGON_SERVERS"), (0xc0000061, "PRIVILEGE_NOT_HELD"),
    (0xc0000064, "NO_SUCH_USER"), (0xc000006a, "WRONG_PASSWORD"), (0xc000006d, "LOGON_FAILURE"),
    (0xc000006e, "ACCOUNT_RESTRICTION"), (0xc000006f, "INVALID_LOGON_HOURS"),
    (0xc0000070, "INVALID_WORKSTATION"), (0xc0000071, "PASSWORD_EXPIRED"),
    (0xc0000072, "ACCOUNT_DISABLED"), (0xc000007f, "DISK_FULL"),
    (0xc000009a, "INSUFFICIENT_RESOURCES"), (0xc00000ac, "PIPE_NOT_AVAILABLE"),
    (0xc00000ae, "PIPE_BUSY"), (0xc00000b0, "PIPE_DISCONNECTED"), (0xc00000b5, "IO_TIMEOUT"),
    (0xc00000ba, "FILE_IS_A_DIRECTORY"), (0xc00000bb, "NOT_SUPPORTED"),
    (0xc00000be, "BAD_NETWORK_PATH"), (0xc00000c9, "NETWORK_NAME_DELETED"),
    (0xc00000cc, "BAD_NETWORK_NAME"), (0xc00000d0, "REQUEST_NOT_ACCEPTED"),
    (0xc00000d9, "PIPE_EMPTY"), (0xc0000101, "DIRECTORY_NOT_EMPTY"),
    (0xc0000103, "NOT_A_DIRECTORY"), (0xc0000120, "CANCELLED"), (0xc0000121, "CANNOT_DELETE"),
    (0xc0000128, "FILE_CLOSED"), (0xc000014b, "PIPE_BROKEN"),
    (0xc000015b, "LOGON_TYPE_NOT_GRANTED"), (0xc0000193, "ACCOUNT_EXPIRED"),
    (0xc000019c, "FS_DRIVER_REQUIRED"), (0xc0000203, "USER_SESSION_DELETED"),
    (0xc0000205, "INSUFF_SERVER_RESOURCES"), (0xc0000224, "PASSWORD_MUST_CHANGE"),
    (0xc0000225, "NOT_FOUND"), (0xc0000234, "ACCOUNT_LOCKED_OUT"),
    (0xc0000257, "PATH_NOT_COVERED"), (0xc0000275, "NOT_A_REPARSE_POINT"),
    (0xc000035c, "NETWORK_SESSION_EXPIRED"),
];

/// By class times 65,536, plus code.
#[rustfmt::skip]
const DOS_STATUSES: &[(u32, &str)] = &[
    (0x10001, "DOS_BAD_FUNC"), (0x10002, "DOS_BAD_FILE"), (0x10003, "DOS_BAD_PATH"),
    (0x10004, "DOS_TOO_MANY_OPEN_FILES"), (0x10005, "DOS_ACCESS_DENIED"), (0x20001, "SRV_ERROR"),
    (0x20002, "SRV_BADPW"), (0x20003, "SRV_BADTYPE"), (0x20004, "SRV_ACCESS"),
    (0x2005b, "SRV_BADUID"),
];

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[(u32, &str)] = &[
    (0x60194, "FSCTL_DFS_GET_REFERRALS"), (0x601b0, "FSCTL_DFS_GET_REFERRALS_EX"),
    (0x900a4, "FSCTL_SET_REPARSE_POINT"), (0x900a8, "FSCTL_GET_REPARSE_POINT"),
    (0x9009c, "FSCTL_GET_OBJECT_ID"), (0x900c0, "FSCTL_CREATE_OR_GET_OBJECT_ID"),
    (0x900c4, "FSCTL_SET_SPARSE"), (0x98208, "FSCTL_FILE_LEVEL_TRIM"),
    (0x110018, "FSCTL_PIPE_WAIT"), (0x11400c, "FSCTL_PIPE_PEEK"),
    (0x11c017, "FSCTL_PIPE_TRANSCEIVE"), (0x140078, "FSCTL_SRV_REQUEST_RESUME_KEY"),
    (0x1401d4, "FSCTL_LMR_REQUEST_RESILIENCY"), (0x1401fc, "FSCTL_QUERY_NETWORK_INTERFACE_INFO"),
    (0x140204, "FSCTL_VALIDATE_NEGOTIATE_INFO"), (0x1440f2, "FSCTL_SRV_COPYCHUNK"),
    (0x144064, "FSCTL_SRV_ENUMERATE_SNAPSHOTS"), (0x1441bb, "FSCTL_SRV_READ_HASH"),
    (0x1480f2, "FSCTL_SRV_COPYCHUNK_WRITE"),
];

#[rustfmt::skip]
pub(super) const DISPOSITIONS: &[(u32, &str)] = &[
    (0x0, "FILE_SUPERSEDE"), (0x1, "FILE_OPEN"), (0x2, "FILE_CREATE"), (0x3, "FILE_OPEN_IF"),
    (0x4, "FILE_OVERWRITE"), (0x5, "FILE_OVERWRITE_IF"),
];

pub(super) const SHARE_TYPES: &[(u32, &str)] =
    &[(0, "UNKNOWN"), (1, "FILE"), (2, "PIPE"), (3, "PRINT")];

pub(super) fn command(version: u64, command: u16) -> String {
    let table = if version == 1 { VERSION_1_COMMANDS } else { VERSION_2_COMMANDS };
    find(table, command)
        .map_or_else(|| command.to_string(), |name| format!("SMB{version}_COMMAND_{name}"))
}

pub(super) fn status(status: u32) -> String {
    find(STATUSES, status).map_or_else(|| status.to_string(), |name| format!("STATUS_{name}"))
}

pub(super) fn dos_status(class: u8, code: u16) -> String {
    let name = find(DOS_STATUSES, u32::from(class) << 16 | u32::from(code));
    name.map_or_else(|| format!("UNKNOWN_{class:02x}_{code:04x}"), String::from)
}

fn find<T: PartialEq>(table: &[(T, &'static str)], number: T) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == number).map(|&(_, name)| name)
}
