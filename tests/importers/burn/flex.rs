//! burn 0.22, where the device chooses the backend.

pub use burn::tensor::Tensor;

macro_rules! from_data {
    ($data:expr, $dtype:expr) => {
        Tensor::from_data($data, (&burn::tensor::Device::default(), $dtype))
    };
}
pub(crate) use from_data;

pub fn shape(data: &burn::tensor::TensorData) -> Vec<usize> {
    data.shape().to_vec()
}
