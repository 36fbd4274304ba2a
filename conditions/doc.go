// Package conditions computes the status of a ClusterOperator.
//
// Each part of an operator is a source. A source says what it sees now in a [Report], as a list
// of findings. [Policy.Evaluate] turns the previous status, the time and the reports into
// Available, Progressing, Degraded, Upgradeable and the versions. [Policy.Explain] says why, and
// what will happen next. [Policy.EvaluateResource] is Evaluate for a custom resource.
//
// A source holds the version while it is not finished, and the release is published once no source
// does. A source is blind while it has not reported or has an error. A change stalls when it makes
// no progress for too long.
//
// Packages versioning, imageimport and operatorstatus make reports for you. Package reporter
// evaluates and stores them in a live operator.
//
// [Check], [CheckHistory] and [CheckRecording] test any operator against what OpenShift demands.
//
// Every function is pure: it reads no clock, remembers nothing and leaves its arguments as
// they were. Reasons and rule ids are stable. Messages are for people and may change.
package conditions
