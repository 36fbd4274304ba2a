package versioning_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

func TestAMappingPublishesOnlyTheWantedVersion(t *testing.T) {
	mapping := versioning.Mapping{"6": oldImage, "7": image, "8": image + "\n", "blank": " "}
	runsOld, runsNew := fx.Deployment("web", oldImage, 3), fx.Deployment("web", image, 3)
	further := func(wanted string, edit func(*operand)) *operand {
		return edited(ptr(mapping.Operand("web", wanted).Applied(runsNew, nil)), edit)
	}
	missing := mapping.Operand("web", "9")
	const namesKey = `no image under the key "9"`
	checkReports(t, []reportCase{
		{"the wanted version's image runs", mapping.Operand("web", "7").Applied(runsNew, nil).Deployment(runsNew), done, ""},
		{"the last version's image holds the version", mapping.Operand("web", "7").Applied(runsOld, nil).Deployment(runsOld), notApplied, image},
		{"of two versions with one image, the wanted one is published", mapping.Operand("web", "8").Applied(runsNew, nil).Deployment(runsNew), "web=8", ""},
		{"a rollback wants the older one", mapping.Operand("web", "6").Applied(runsOld, nil).Deployment(runsOld), "web=6", ""},
		{"further fields count", further("7", func(o *operand) { o.Generation = 2 }).Deployment(runsNew), notSeen, ""},
		{"a line break after the image does no harm", further("8", func(*operand) {}).Deployment(runsNew), "web=8", ""},

		{"a missing key is an error", missing.Deployment(runsNew), "error", namesKey},
		{"so is a blank image", mapping.Operand("web", "blank").Deployment(runsNew), "error", `key "blank"`},
		{"and a ConfigMap without data", versioning.Mapping(nil).Operand("web", "9").Deployment(runsNew), "error", namesKey},
		{"further images do not stand in for it", further("9", func(o *operand) { o.Images = map[string]string{"main": image} }).Deployment(runsNew), "error", namesKey},
		{"an Optional operand publishes nothing either", further("9", func(o *operand) { o.Role = conditions.Optional }).Deployment(runsNew), "error", namesKey},
		{"plain pods name the key", missing.Pods(pod(image, "", nil)), "error", namesKey},
		{"a Job names it", missing.Job(fx.Job("web", image, "Complete", fx.FailedAt)), "error", namesKey},
		{"a CronJob names it", missing.CronJob(fx.CronJob("web", image)), "error", namesKey},
		{"an absent workload names it", missing.DaemonSet(nil), "Unavailable/WorkloadAbsent? error", namesKey},
		{"a failed apply names it first", missing.Failed(errors.New("image: Required value")), "error", namesKey + "; image: Required value"},
	})
	assert.EqualError(t, missing.Deployment(runsNew).Err, "the version mapping has "+namesKey)
}

func TestResolve(t *testing.T) {
	mapping := versioning.Mapping{
		"0.9": "r.example/op@sha256:aa", "0.10": "r.example/op@sha256:aa", "0.11": "r.example/op@sha256:bb",
		"tagged": "r.example:5000/op", "empty": "",
	}
	tests := []struct {
		name, image, wanted, want string
		candidates                []string
	}{
		{"the wanted version among several", "r.example/op@sha256:aa", "0.10", "0.10", nil},
		{"also when it is the older", "r.example/op@sha256:aa", "0.9", "0.9", nil},
		{"the only match", "r.example/op@sha256:bb", "0.10", "0.11", nil},
		{"behind a mirror", "mirror.example/x/y@sha256:bb", "", "0.11", nil},
		{"with a tag beside the digest", "r.example/op:v1@sha256:bb", "", "0.11", nil},
		{"the default tag, after a port", "r.example:5000/op:latest", "", "tagged", nil},
		{"several, none wanted", "r.example/op@sha256:aa", "0.11", "", []string{"0.10", "0.9"}},
		{"a tag behind a mirror proves nothing", "mirror.example/op:latest", "tagged", "", nil},
		{"a tag is not a digest", "r.example/op", "0.10", "", nil},
		{"no image matches nothing", "", "empty", "", nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for range 50 { // map order varies from call to call
				got, err := mapping.Resolve(tt.image, tt.wanted)
				require.Equal(t, tt.want, got)
				if tt.want != "" {
					require.NoError(t, err)
					continue
				}
				assert.ErrorContains(t, err, strings.Trim(fmt.Sprintf("%q", tt.candidates), "[]"))
				assert.ErrorContains(t, err, tt.image)
			}
		})
	}
}
