/// Where a protocol describes a transaction, as nested keys and values.
///
/// Keys are the program's own and need no escaping. Inside an array they are ignored.
pub trait Record {
    /// Bytes from traffic, which need not be UTF-8.
    fn text(&mut self, key: &'static str, value: &[u8]);
    /// A number.
    fn number(&mut self, key: &'static str, value: u64);
    /// A truth value.
    fn flag(&mut self, key: &'static str, value: bool);
    /// Starts an object, which lasts until its [`Record::close`].
    fn open_object(&mut self, key: &'static str);
    /// Starts an array, which lasts until its [`Record::close`].
    fn open_array(&mut self, key: &'static str);
    /// Ends the innermost object or array.
    fn close(&mut self);
}
