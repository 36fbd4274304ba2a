package input

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// timestampFile is a must-gather's log of when it ran.
const timestampFile = "timestamp"

var insightsName = regexp.MustCompile(`^insights-(\d{4}-\d\d-\d\d-\d{6})`)

// dump is what the files' names and places say of a must-gather or an Insights archive.
type dump struct {
	seen  bool
	taken time.Time
}

func (d *dump) noteFile(path string) {
	if d.seen {
		return
	}
	path = "/" + filepath.ToSlash(path)
	d.seen = strings.Contains(path, "/cluster-scoped-resources/") || strings.Contains(path, "/config/clusteroperator/")
}

func (d *dump) noteArchive(path string) {
	if match := insightsName.FindStringSubmatch(filepath.Base(path)); match != nil {
		d.noteTime("2006-01-02-150405", match[1])
	}
}

func (d *dump) noteTimestamps(data []byte) {
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			d.noteTime("2006-01-02 15:04:05 -0700", strings.Join(fields[:3], " "))
		}
	}
}

func (d *dump) noteTime(layout, value string) {
	if t, err := time.Parse(layout, value); err == nil && t.After(d.taken) {
		d.seen, d.taken = true, t
	}
}

// time is when the dump was taken. For one that does not say, it is the last time in its objects,
// so that a duration may come out too short but never too long.
func (d *dump) time(objects []metav1.Object) time.Time {
	last := d.taken
	if !d.seen || !last.IsZero() {
		return last
	}
	for _, obj := range objects {
		for _, t := range timesIn(obj) {
			if t.After(last) {
				last = t.Time
			}
		}
	}
	return last
}

func timesIn(obj metav1.Object) []metav1.Time {
	times := []metav1.Time{obj.GetCreationTimestamp()}
	var conditions []configv1.ClusterOperatorStatusCondition
	switch o := obj.(type) {
	case *configv1.ClusterOperator:
		conditions = o.Status.Conditions
	case *configv1.ClusterVersion:
		conditions = o.Status.Conditions
	case *imagev1.ImageStream:
		for _, tag := range o.Status.Tags {
			for _, c := range tag.Conditions {
				times = append(times, c.LastTransitionTime)
			}
		}
	}
	for _, c := range conditions {
		times = append(times, c.LastTransitionTime)
	}
	return times
}
