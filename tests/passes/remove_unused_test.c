#include "cases.h"

#define GRAPH AT_OPSET(13) "(float x) => (float y)"

static const char *const cluttered =
    GRAPH "<float w = {1}, float unread = {2}> { a = Mul(x, w) dead = Neg(a) y = Abs(x) }";

START_TEST(removes_tensors_and_no_nodes) {
    assert_rewrites("RemoveUnusedTensors", cluttered,
                    GRAPH "<float w = {1}> { a = Mul(x, w) dead = Neg(a) y = Abs(x) }");
    assert_leaves_alone("RemoveUnusedTensors",
                        AT_OPSET(13) "(float x, float w) => (float y, float v)"
                                     "<float w = {1}, float v = {2}> { y = Abs(x) }");
}
END_TEST

START_TEST(removes_nodes_and_only_their_tensors) {
    assert_rewrites("RemoveUnusedNodes", cluttered, GRAPH "<float unread = {2}> { y = Abs(x) }");
    assert_leaves_alone("RemoveUnusedNodes", AT_OPSET(13) "(float[2] x) => (float[1] y)"
                                                          "{ unread, y = Split(x) }");
}
END_TEST

SUITE(removes_tensors_and_no_nodes, removes_nodes_and_only_their_tensors)
