// Package imageimport reports on the imports of OpenShift image streams.
//
// An image stream names container images by tag. OpenShift imports a tag by looking its image up
// in a registry. If that fails, it notes the error on the stream and does not try again.
//
// A [Source] has the streams that this release wants. [Source.Report] turns the live ones into a
// conditions.Report, [Source.Tags] gives the state of each tag, and [Source.SendRetries] makes the
// retries that OpenShift does not.
//
// No function reads a clock, changes its input or does I/O of its own. The cost grows with the
// number of tags, however they refer to each other.
package imageimport
