#include "cases.h"

#define PASS "ConvertSubToAdd"
#define OF(type) "(" #type "[N,2] x) => (" #type "[N,2] y)"

START_TEST(negates_the_constant) {
    REWRITES(13, OF(float), "<float[2] c = {1, -2.5}> { y = Sub(x, c) }",
             "<float[2] c = {-1, 2.5}> { y = Add(x, c) }");
    REWRITES(13, OF(int64), "<int64 c = {3}> { y = Sub(x, c) }",
             "<int64 c = {-3}> { y = Add(x, c) }");
    REWRITES(6, OF(float), "<float[2] c = {1, 2}> { y = Sub <broadcast = 1> (x, c) }",
             "<float[2] c = {-1, -2}> { y = Add <broadcast = 1> (x, c) }");
}
END_TEST

START_TEST(leaves_the_constant_to_its_other_readers) {
    REWRITES(13, OF(float), "<float c = {2}> { d = Sub(x, c) y = Mul(d, c) }",
             "<float c = {2}, float n = {-2}> { d = Add(x, n) y = Mul(d, c) }");
}
END_TEST

START_TEST(leaves_what_has_no_negative) {
    LEAVES(14, OF(int8), "<int8 c = {-128}> { y = Sub(x, c) }");
    LEAVES(14, OF(uint8), "<uint8 c = {1}> { y = Sub(x, c) }");
    LEAVES(13, OF(int64), "<int64 c = {9007199254740993}> { y = Sub(x, c) }");
    LEAVES(13, OF(float), "<float c = {1}> { y = Sub(c, x) }");
}
END_TEST

SUITE(negates_the_constant, leaves_the_constant_to_its_other_readers, leaves_what_has_no_negative)
