// Package operatorstatus works with the conditions of an operator resource, such as
// authentications.operator.openshift.io, whose status holds []operatorv1.OperatorCondition.
//
// In an operator built on library-go, each controller writes conditions such as FooAvailable and
// FooDegraded to that resource. [Source] reads them as they are and makes a conditions.Report,
// so that package reporter can replace library-go's status controller.
//
// Other operators compute the resource's own Available, Progressing and Degraded. [Evaluate] does that.
//
// Every function is pure: it reads no clock and leaves its arguments as they were.
package operatorstatus
