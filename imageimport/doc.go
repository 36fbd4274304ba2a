// Package imageimport reports on the imports of OpenShift image streams.
//
// A [Source] says which streams matter. [Source.Report] turns the streams into a
// conditions.Report, [Source.Tags] gives the verdict on each tag, and [Source.Retry] plans the
// retries that OpenShift never makes by itself.
//
// Every function is pure, and takes time and memory in proportion to the number of tags.
package imageimport
