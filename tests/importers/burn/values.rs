//! Passes values between the tests and a generated model, a file of doubles each:
//! the rank, the sizes, then the elements.

use crate::backend::{from_data, Tensor};
use burn::tensor::{Bool, DType, Float, Int, TensorData};

pub trait Value {
    fn from_data(data: TensorData, dtype: DType) -> Self;
    fn to_data(self) -> TensorData;
}

macro_rules! tensor_value {
    ($($kind:ty),*) => {$(
        impl<const D: usize> Value for Tensor<D, $kind> {
            fn from_data(data: TensorData, dtype: DType) -> Self {
                from_data!(data, dtype)
            }
            fn to_data(self) -> TensorData {
                self.into_data()
            }
        }
    )*};
}
tensor_value!(Float, Int, Bool);

// burn makes a native number of a tensor of rank 0.
macro_rules! scalar_value {
    ($($number:ty),*) => {$(
        impl Value for $number {
            fn from_data(data: TensorData, _: DType) -> Self {
                data.iter::<f64>().next().unwrap() as $number
            }
            fn to_data(self) -> TensorData {
                TensorData::new(vec![self], [0usize; 0])
            }
        }
    )*};
}
scalar_value!(f32, f64, i32, i64);

pub fn read<T: Value>(path: &str, dtype: DType) -> T {
    let bytes = std::fs::read(path).unwrap();
    let (words, _) = bytes.as_chunks();
    let numbers: Vec<f64> = words.iter().map(|word| f64::from_le_bytes(*word)).collect();
    let (sizes, elements) = numbers[1..].split_at(numbers[0] as usize);
    let shape: Vec<usize> = sizes.iter().map(|&size| size as usize).collect();
    T::from_data(TensorData::new(elements.to_vec(), shape), dtype)
}

pub fn write(path: &str, value: impl Value) {
    let data = value.to_data();
    let shape = crate::backend::shape(&data);
    let header = [shape.len()]
        .into_iter()
        .chain(shape)
        .map(|size| size as f64);
    let bytes: Vec<u8> = header
        .chain(data.iter::<f64>())
        .flat_map(f64::to_le_bytes)
        .collect();
    std::fs::write(path, bytes).unwrap();
}
