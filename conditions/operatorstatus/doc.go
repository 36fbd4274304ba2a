// Package operatorstatus works with the conditions of an operator resource, such as
// dnses.operator.openshift.io, whose status holds []operatorv1.OperatorCondition.
//
// [Evaluate] runs the state machine of package conditions on such a list.
//
// Every function is pure: it reads no clock and leaves its arguments as they were.
package operatorstatus
