//! The devices that there are, and one with its kernels built.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cl3::device as info;
use cl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};

use crate::opencl::{Context, DeviceId, IMAGE_WIDTH, Memory, Program, failed};
use crate::{DeviceError, Transfer, Tuning};

const SOURCE: &str = include_str!("kernels.cl");
const MEMORY_UNDER_A_FAULT: usize = 256 << 10;

/// What a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A GPU.
    Gpu,
    /// The host's own CPUs, as with PoCL.
    Cpu,
    /// Anything else.
    Accelerator,
}

/// A device, as its driver describes it.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its place in the list of [`devices`].
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Its version of OpenCL, and more.
    pub version: String,
    /// What it is.
    pub kind: Kind,
    /// Its compute units.
    pub units: u64,
    /// Its memory, in bytes.
    pub memory: u64,
    /// Whether that is the host's.
    pub shares_memory: bool,
    id: DeviceId,
}

/// Every device of every driver.
pub fn devices() -> Result<Vec<Description>, DeviceError> {
    let describe = |(index, id): (usize, DeviceId)| Description {
        index,
        name: id.text(info::CL_DEVICE_NAME).trim().to_owned(),
        version: id.text(info::CL_DEVICE_VERSION),
        kind: match id.number(info::CL_DEVICE_TYPE) {
            kind if kind & info::CL_DEVICE_TYPE_CPU != 0 => Kind::Cpu,
            kind if kind & info::CL_DEVICE_TYPE_GPU != 0 => Kind::Gpu,
            _ => Kind::Accelerator,
        },
        units: id.number(info::CL_DEVICE_MAX_COMPUTE_UNITS),
        memory: id.number(info::CL_DEVICE_GLOBAL_MEM_SIZE),
        shares_memory: id.number(info::CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        id,
    };
    Ok(DeviceId::all()?.into_iter().enumerate().map(describe).collect())
}

/// A failure to bring about on purpose, so as to test what follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The kernels do not compile.
    Build,
    /// No large buffer can be had.
    Memory,
    /// The device is lost after this many batches.
    Lost(u64),
}

/// A device with its kernels built.
#[derive(Debug)]
pub struct Device {
    /// Which it is.
    pub description: Description,
    pub(crate) tuning: Tuning,
    pub(crate) transfer: Transfer,
    pub(crate) program: Program,
    pub(crate) context: Context,
    /// The size of its largest buffer, and of one that 32 bits can index.
    pub(crate) largest_buffer: usize,
    fault: Option<Fault>,
    batches: AtomicU64,
}

impl Device {
    /// Builds the kernels, which can take seconds if the driver has not cached them.
    pub fn open(
        description: &Description,
        tuning: &Tuning,
        fault: Option<Fault>,
    ) -> Result<Self, DeviceError> {
        let Tuning { kernel, filter_memory, item_bytes, filter_bits, vector_loads, .. } = *tuning;
        let filter_memory = if kernel.has_filters() { filter_memory as u8 } else { 0 };
        let options = format!(
            "-cl-std=CL1.2 -DKERNEL={} -DFILTER_MEMORY={filter_memory} -DITEM_BYTES={item_bytes}u -DFILTER_BITS={filter_bits} \
             -DVECTOR_LOADS={} -DIMAGE_WIDTH={IMAGE_WIDTH}",
            kernel as u8,
            u8::from(vector_loads),
        );
        let context = Context::new(description.id)?;
        let program = context.build(
            if fault == Some(Fault::Build) { "#error a fault on purpose" } else { SOURCE },
            &options,
        )?;
        Ok(Self {
            description: description.clone(),
            tuning: *tuning,
            transfer: tuning.transfer.unwrap_or(if description.shares_memory {
                Transfer::Mapped
            } else {
                Transfer::Copied
            }),
            program,
            context,
            largest_buffer: description.id.number(info::CL_DEVICE_MAX_MEM_ALLOC_SIZE).min(1 << 31)
                as usize,
            fault,
            batches: AtomicU64::new(0),
        })
    }

    /// A buffer with room to grow past `size`.
    pub(crate) fn buffer(&self, size: usize, is_pinned: bool) -> Result<Memory, DeviceError> {
        if self.fault == Some(Fault::Memory) && size > MEMORY_UNDER_A_FAULT {
            return Err(failed("allocate memory")(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        }
        self.context.buffer(
            (size + size / 2).next_multiple_of(4096).min(self.largest_buffer).max(size).max(4096),
            is_pinned,
        )
    }

    pub(crate) fn count_batch(&self) -> Result<(), DeviceError> {
        match self.fault {
            Some(Fault::Lost(after)) if self.batches.fetch_add(1, Relaxed) >= after => {
                Err(failed("run a kernel")(CL_OUT_OF_RESOURCES))
            }
            _ => Ok(()),
        }
    }
}
