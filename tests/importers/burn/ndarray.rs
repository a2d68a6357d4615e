//! burn 0.16 and 0.17, where the backend is a type, and chooses the element types.

pub type Backend = burn::backend::NdArray;
pub type Tensor<const D: usize, K> = burn::tensor::Tensor<Backend, D, K>;

macro_rules! from_data {
    ($data:expr, $dtype:expr) => {
        Tensor::from_data($data, &Default::default())
    };
}
pub(crate) use from_data;

pub fn shape(data: &burn::tensor::TensorData) -> Vec<usize> {
    data.shape.clone()
}
