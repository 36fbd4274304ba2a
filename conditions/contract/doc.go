// Package contract says what OpenShift makes of any operator's status. An operator does not need it to
// report: it is for tests, and for tools that look at a cluster.
//
// The checker holds a status to what the cluster-version operator, the installer and OpenShift's CI demand.
// [Check] takes one status, [CheckHistory] the statuses of one operator, and [CheckRecording] a watch of a whole cluster.
//
// The judge gives the cluster-version operator's verdict: [Judge] on one ClusterOperator, and [JudgeCluster] on all of them.
//
// Every function is pure. Rule ids are stable. Messages are for people and may change.
package contract
