// Package versioning proves which versions of an operator's operands are running.
//
// An operand is something that an operator runs. An [Operand] declares its version and image. Its
// methods turn a Deployment, DaemonSet, StatefulSet, Job, CronJob or plain pods into a
// conditions.Report, which holds the version back until the rollout is really over.
//
// [Mapping] reads a version-to-image ConfigMap without guessing.
//
// Every function is pure. Messages are for people and may change; the Reason constants do not.
package versioning
