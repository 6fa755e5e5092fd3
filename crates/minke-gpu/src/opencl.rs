//! The few calls of OpenCL 1.2 that minke makes. Releasing never panics, since a device can be lost.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use cl3::info_type::InfoType;
use cl3::{
    command_queue as queue, context, device, error_codes, event, kernel, memory, platform, program,
};

use crate::DeviceError;

const BLOCKING: u32 = 1;
/// A kernel that takes longer is taken for lost.
const LONGEST_KERNEL: Duration = Duration::from_secs(60);
/// Drivers spin while they wait, and the CPU is what offloading is meant to spare.
const BETWEEN_LOOKS: Duration = Duration::from_micros(50);
/// The texels in a row of an image. Each holds four words.
pub(crate) const IMAGE_WIDTH: usize = 1024;

pub(crate) fn failed(what: &'static str) -> impl Fn(i32) -> DeviceError {
    move |code| DeviceError::Call { what, code }
}

/// One reference to an object of OpenCL's.
#[derive(Debug)]
struct Handle(*mut c_void, unsafe fn(*mut c_void) -> Result<(), i32>);

// SAFETY: every call of OpenCL 1.2 is thread-safe but `clSetKernelArg`, which is made only through `&mut`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the function is the one for this kind of object, and this reference is not used again.
        let _ = unsafe { self.1(self.0) };
    }
}

/// A device's id, which is valid for as long as the process runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeviceId(usize);

impl DeviceId {
    pub fn all() -> Result<Vec<Self>, DeviceError> {
        // While one thread starts PoCL, it tells the others that there is no device.
        static ALL: LazyLock<Result<Vec<DeviceId>, DeviceError>> = LazyLock::new(DeviceId::list);
        ALL.clone()
    }

    fn list() -> Result<Vec<Self>, DeviceError> {
        let platforms = match platform::get_platform_ids() {
            Err(error_codes::DLOPEN_RUNTIME_LOAD_FAILED) => return Err(DeviceError::NoDriver),
            // The loader reports an error if no driver is registered with it.
            platforms => platforms.unwrap_or_default(),
        };
        let ids = platforms
            .into_iter()
            .flat_map(|platform| device::get_device_ids(platform, device::CL_DEVICE_TYPE_ALL))
            .flatten();
        Ok(ids.map(|id| Self(id.expose_provenance())).collect())
    }

    fn raw(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn text(self, name: u32) -> String {
        device::get_device_info(self.raw(), name).map(String::from).unwrap_or_default()
    }

    pub fn number(self, name: u32) -> u64 {
        match device::get_device_info(self.raw(), name) {
            Ok(InfoType::Uint(number)) => number.into(),
            Ok(InfoType::Ulong(number)) => number,
            _ => 0,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Context(Handle, DeviceId);

#[derive(Debug)]
pub(crate) struct Program(Handle, DeviceId);

#[derive(Debug)]
pub(crate) struct Kernel {
    handle: Handle,
    pub largest_group: usize,
}

/// A buffer or an image.
#[derive(Debug)]
pub(crate) struct Memory {
    handle: Handle,
    pub size: usize,
}

#[derive(Debug)]
pub(crate) struct Queue(Handle);

pub(crate) enum Argument<'a> {
    Memory(&'a Memory),
    Number(u32),
}

impl Context {
    pub fn new(device: DeviceId) -> Result<Self, DeviceError> {
        let made = context::create_context(&[device.raw()], null(), None, null_mut())
            .map_err(failed("open the device"))?;
        Ok(Self(Handle(made, context::release_context), device))
    }

    pub fn build(&self, source: &str, options: &str) -> Result<Program, DeviceError> {
        let made = program::create_program_with_source(self.0.0, &[source])
            .map_err(failed("read the kernels"))?;
        let (built, options) = (
            Program(Handle(made, program::release_program), self.1),
            CString::new(options).unwrap_or_default(),
        );
        let Err(code) = program::build_program(made, &[self.1.raw()], &options, None, null_mut())
        else {
            return Ok(built);
        };
        let log =
            program::get_program_build_info(made, self.1.raw(), program::CL_PROGRAM_BUILD_LOG)
                .map(String::from)
                .unwrap_or_default();
        let first = log.lines().find(|line| line.contains("error"));
        Err(DeviceError::Build(first.unwrap_or(error_codes::error_text(code)).trim().to_owned()))
    }

    pub fn queue(&self) -> Result<Queue, DeviceError> {
        // SAFETY: the device is the context's own.
        let made = unsafe { queue::create_command_queue(self.0.0, self.1.raw(), 0) }
            .map_err(failed("make a queue"))?;
        Ok(Queue(Handle(made, queue::release_command_queue)))
    }

    /// If it `is_pinned`, it is in memory that the host can map.
    pub fn buffer(&self, size: usize, is_pinned: bool) -> Result<Memory, DeviceError> {
        let flags =
            memory::CL_MEM_READ_WRITE | if is_pinned { memory::CL_MEM_ALLOC_HOST_PTR } else { 0 };
        // SAFETY: no pointer to the host's memory is given.
        let made = unsafe { memory::create_buffer(self.0.0, flags, size, null_mut()) }
            .map_err(failed("allocate memory"))?;
        Ok(Memory { handle: Handle(made, memory::release_mem_object), size })
    }

    pub fn image(&self, words: &[u32]) -> Result<Memory, DeviceError> {
        let rows = words.len().div_ceil(4 * IMAGE_WIDTH).max(1);
        let mut texels = words.to_vec();
        texels.resize(rows * 4 * IMAGE_WIDTH, 0);
        let format = memory::cl_image_format {
            image_channel_order: memory::CL_RGBA,
            image_channel_data_type: memory::CL_UNSIGNED_INT32,
        };
        let flags = memory::CL_MEM_READ_ONLY | memory::CL_MEM_COPY_HOST_PTR;
        // SAFETY: zeros are a valid description, and `texels` has the image's size and is copied before this returns.
        let made = unsafe {
            let shape = memory::cl_image_desc {
                image_type: memory::CL_MEM_OBJECT_IMAGE2D,
                image_width: IMAGE_WIDTH,
                image_height: rows,
                ..std::mem::zeroed()
            };
            memory::create_image(self.0.0, flags, &format, &shape, texels.as_mut_ptr().cast())
        };
        Ok(Memory {
            handle: Handle(made.map_err(failed("make an image"))?, memory::release_mem_object),
            size: 4 * texels.len(),
        })
    }
}

impl Program {
    pub fn kernel(&self, name: &CStr) -> Result<Kernel, DeviceError> {
        let handle = Handle(
            kernel::create_kernel(self.0.0, name).map_err(failed("make a kernel"))?,
            kernel::release_kernel,
        );
        let largest = kernel::get_kernel_work_group_info(
            handle.0,
            self.1.raw(),
            kernel::CL_KERNEL_WORK_GROUP_SIZE,
        );
        Ok(Kernel { handle, largest_group: largest.map_err(failed("make a kernel"))?.to_size() })
    }
}

fn event_of(outcome: Result<*mut c_void, i32>, what: &'static str) -> Result<Handle, DeviceError> {
    outcome.map(|made| Handle(made, event::release_event)).map_err(failed(what))
}

impl Queue {
    /// Writes `words` from the word at `at` on.
    pub fn write(&self, to: &Memory, at: usize, words: &[u32]) -> Result<(), DeviceError> {
        if words.is_empty() {
            return Ok(());
        }
        // SAFETY: it blocks until `words` have been read, and OpenCL checks the range.
        let sent = unsafe {
            queue::enqueue_write_buffer(
                self.0.0,
                to.handle.0,
                BLOCKING,
                4 * at,
                size_of_val(words),
                words.as_ptr().cast(),
                0,
                null(),
            )
        };
        event_of(sent, "write to the device").map(drop)
    }

    /// Fills `words` from the word at `at` on.
    pub fn read(&self, from: &Memory, at: usize, words: &mut [u32]) -> Result<(), DeviceError> {
        if words.is_empty() {
            return Ok(());
        }
        // SAFETY: it blocks until `words` have been written, and OpenCL checks the range.
        let sent = unsafe {
            queue::enqueue_read_buffer(
                self.0.0,
                from.handle.0,
                BLOCKING,
                4 * at,
                size_of_val(words),
                words.as_mut_ptr().cast(),
                0,
                null(),
            )
        };
        event_of(sent, "read from the device").map(drop)
    }

    /// Copies the first `size` bytes.
    pub fn copy(&self, from: &Memory, to: &Memory, size: usize) -> Result<(), DeviceError> {
        // SAFETY: OpenCL checks the ranges, and keeps both buffers until it is done.
        self.wait(event_of(
            unsafe {
                queue::enqueue_copy_buffer(
                    self.0.0,
                    from.handle.0,
                    to.handle.0,
                    0,
                    0,
                    size,
                    0,
                    null(),
                )
            },
            "copy on the device",
        )?)
    }

    /// Lets `fill` write the first `size` bytes of a pinned buffer. They stay there, or else go to `onward`.
    pub fn fill(
        &self,
        pinned: &mut Memory,
        size: usize,
        onward: Option<&Memory>,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<(), DeviceError> {
        let (mut start, flags) = (null_mut(), memory::CL_MAP_WRITE_INVALIDATE_REGION);
        // SAFETY: the mapping has `size` bytes once the blocking call returns, is only written, and is not used after it ends.
        unsafe {
            event_of(
                queue::enqueue_map_buffer(
                    self.0.0,
                    pinned.handle.0,
                    BLOCKING,
                    flags,
                    0,
                    size,
                    &mut start,
                    0,
                    null(),
                ),
                "map memory",
            )?;
            fill(std::slice::from_raw_parts_mut(start.cast(), size));
            let copied = onward.map(|to| {
                event_of(
                    queue::enqueue_write_buffer(
                        self.0.0,
                        to.handle.0,
                        BLOCKING,
                        0,
                        size,
                        start,
                        0,
                        null(),
                    ),
                    "write to the device",
                )
            });
            event_of(
                queue::enqueue_unmap_mem_object(self.0.0, pinned.handle.0, start, 0, null()),
                "unmap memory",
            )?;
            copied.transpose().map(drop)
        }
    }

    /// Runs at least `items` work-items, and waits for them.
    pub fn run(
        &self,
        kernel: &mut Kernel,
        arguments: &[Argument],
        items: usize,
        group: usize,
    ) -> Result<(), DeviceError> {
        for (argument, index) in arguments.iter().zip(0..) {
            let (size, value): (usize, *const c_void) = match argument {
                Argument::Memory(memory) => {
                    (size_of::<usize>(), (&raw const memory.handle.0).cast())
                }
                Argument::Number(number) => (4, std::ptr::from_ref(number).cast()),
            };
            // SAFETY: `value` has `size` bytes, which are copied.
            unsafe { kernel::set_kernel_arg(kernel.handle.0, index, size, value) }
                .map_err(failed("set a kernel's argument"))?;
        }
        let items = items.next_multiple_of(group);
        // SAFETY: both sizes have the one dimension. The kernels stay within the buffers that `Lane` gives them.
        let started = unsafe {
            queue::enqueue_nd_range_kernel(
                self.0.0,
                kernel.handle.0,
                1,
                null(),
                &items,
                &group,
                0,
                null(),
            )
        };
        self.wait(event_of(started, "start a kernel")?)
    }

    fn wait(&self, event: Handle) -> Result<(), DeviceError> {
        queue::flush(self.0.0).map_err(failed("start a kernel"))?;
        let started = Instant::now();
        loop {
            match event::get_event_info(event.0, event::CL_EVENT_COMMAND_EXECUTION_STATUS)
                .map(InfoType::to_int)
            {
                Ok(event::CL_COMPLETE) => return Ok(()),
                Ok(code @ ..0) | Err(code) => return Err(failed("run a kernel")(code)),
                Ok(_) if started.elapsed() > LONGEST_KERNEL => return Err(DeviceError::Stalled),
                Ok(_) => std::thread::sleep(BETWEEN_LOOKS),
            }
        }
    }
}
