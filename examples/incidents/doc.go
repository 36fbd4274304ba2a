// Package incidents replays five public OpenShift bugs through the library, as runnable examples
// and as tests. Run them with go test -v ./examples/incidents; README.md tells each story.
package incidents
