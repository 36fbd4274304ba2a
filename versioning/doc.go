// Package versioning proves which versions of an operator's operands are running.
//
// An [Operand] declares a version and an image, and its methods turn a Deployment, DaemonSet,
// StatefulSet or plain pods into a conditions.Report that holds the version back until the
// rollout is really over. [Mapping] reads a version-to-image ConfigMap without guessing.
// [Judge] gives the cluster-version operator's verdict on a ClusterOperator.
//
// Every function is pure.
package versioning
