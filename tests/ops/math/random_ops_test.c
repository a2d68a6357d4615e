/* The random operators. Their statistics are rounded to well beyond the sampling error. */
#include "cases.h"

CASES(distributions, check_result,
      {13,
       "r = RandomUniform <shape = [4000], low = 10.0, high = 20.0> () m = ReduceMean(r) y = "
       "Round(m)",
       "float unused = {0}", "float[1] want_y = {15}"},
      {13,
       "r = RandomNormal <shape = [4000], mean = 7.0, scale = 3.0> () d = Sub(r, mean) s = Mul(d, "
       "d) v = ReduceMean(s) m = Sqrt(v) y = Round(m)",
       "float mean = {7}", "float[1] want_y = {3}"},
      {13, "y = RandomUniformLike <dtype = 11, low = 2.0, high = 2.0> (x)",
       "string[2] x = {\"a\", \"b\"}", "double[2] want_y = {2, 2}"},
      {15, "y = Bernoulli <dtype = 9> (x)", "float[4] x = {0, 1, 1, 0}",
       "bool[4] want_y = {0, 1, 1, 0}"},
      {7, "y = Multinomial <sample_size = 2> (x)",
       "float[2,3] x = {-inf, 0, -inf, -inf, -inf, 500}", "int32[2,2] want_y = {1, 1, 2, 2}"})

CASES(dropout_drops_only_in_training, check_result,
      {6, "y = Dropout(x)", "float[3] x = {1, 2, 3}", "float[3] want_y = {1, 2, 3}"},
      {7, "d, y = Dropout(x)", "float[2] x = {3, 4}", "float[2] want_y = {1, 1}"},
      {13, "d, y = Dropout(x, ratio, no)",
       "float[2] x = {3, 4}, float ratio = {0.9}, bool no = {0}", "bool[2] want_y = {1, 1}"},
      {13,
       "x = RandomUniform <shape = [4000], low = 1.0> () d = Dropout(x, ratio, yes) m = "
       "ReduceMean(d) r = Round(m) top = ReduceMax(d) y = Concat <axis = 0> (r, top)",
       "float ratio = {0.75}, bool yes = {1}", "float[2] want_y = {1, 4}"},
      {6,
       "x = RandomUniform <shape = [99], low = 1.0> () d = Dropout <is_test = 0> (x) y = "
       "ReduceMax(d)",
       "float unused = {0}", "float[1] want_y = {2}"})

CASES(bad_parameters_are_refused, check_refusal,
      {13, "y = Dropout(x, x, yes)", "float x = {1}, bool yes = {1}", "ratio"},
      {13, "y = RandomNormalLike(x)", "int32 x = {1}", "cannot be of type int32"},
      {7, "y = Multinomial(x)", "float[1,0] x = {}", "classes"})

SUITE(distributions, dropout_drops_only_in_training, bad_parameters_are_refused)
