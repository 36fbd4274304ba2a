// Package conditions computes the status of a ClusterOperator.
//
// Each part of an operator is a source. A source says what it sees now in a [Report], and
// [Policy.Evaluate] turns the previous status, the time and the reports into Available,
// Progressing, Degraded, Upgradeable and the versions. [Policy.EvaluateResource] does the
// same for a custom resource. Packages imageimport and versioning make reports for image
// streams and workloads, and package reporter runs the loop in a live operator.
//
// [Check] and [CheckHistory] test any operator's status against what OpenShift demands of it.
//
// Every function is pure: it reads no clock, remembers nothing and leaves its arguments as
// they were. Reasons and rule ids are stable. Messages are for people and may change.
package conditions
