// Audit checks ClusterOperators, as oc get prints them, against the contract, and says which
// block an upgrade. See docs/commands.md, or run it with --help.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/versioning"
)

const usage = `Usage: audit [flags] PATH...

Gives the cluster-version operator's verdict on each ClusterOperator in the input, and checks its status.
PATH is a YAML or JSON file, a folder such as a must-gather, or - for standard input.
The exit status is 1 if an operator is not Ready or breaks the contract, and 2 for bad input.
`

func main() {
	os.Exit(run(cli.Command{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:]))
}

// audit is the outcome for a cluster.
type audit struct {
	release string
	now     time.Time
	// updateBegan is when the unfinished install or update began, or zero.
	updateBegan time.Time
	entries     []entry
}

// entry is the outcome for one operator, and an element of -o json.
type entry struct {
	Name       string                 `json:"name"`
	Verdict    versioning.Outcome     `json:"verdict"`
	Violations []conditions.Violation `json:"violations"`

	operator *configv1.ClusterOperator
	why      string
}

func run(cmd cli.Command, args []string) int {
	cmd.Name, cmd.Usage = "audit", usage
	var a audit
	flags := flag.NewFlagSet(cmd.Name, flag.ContinueOnError)
	flags.StringVar(&a.release, "release", "", "the `version` that the operators should have (default: the ClusterVersion's)")
	cli.TimeFlag(flags, &a.now, "count durations up to this RFC 3339 `time` (default: the must-gather's, or the present)")
	format := flags.String("o", "", "print `json` for programs")
	paths, err := cmd.Parse(flags, args)
	if err != nil {
		return cmd.Fail(err)
	}
	if *format != "" && *format != "json" {
		return cmd.Fail(fmt.Errorf("-o is %q; use json", *format))
	}
	set, err := cmd.Read(paths, input.ClusterOperator, input.ClusterVersion)
	if err != nil {
		return cmd.Fail(err)
	}
	if a.judge(set); len(a.entries) == 0 {
		return cmd.Fail(cli.NothingIn(paths, "ClusterOperator"))
	}
	if a.release == "" {
		cmd.Warn("versions are not checked: give --release, or add the output of oc get clusterversion -o yaml")
	}

	var output []byte
	if *format == "json" {
		output, err = cli.JSON(a.entries)
	} else {
		output = a.forPeople()
	}
	if err == nil {
		_, err = cmd.Stdout.Write(output)
	}
	switch {
	case err != nil:
		return cmd.Fail(err)
	case slices.ContainsFunc(a.entries, entry.fails):
		return cli.Findings
	}
	return cli.OK
}

func (a *audit) judge(set *input.Set) {
	a.now = cmp.Or(a.now, set.Gathered, time.Now())
	for _, cv := range input.All[configv1.ClusterVersion](set) {
		if a.release == "" {
			a.release = cv.Status.Desired.Version
		}
		if h := cv.Status.History; len(h) > 0 && h[0].State == configv1.PartialUpdate && h[0].Version == a.release {
			a.updateBegan = h[0].StartedTime.Time
		}
	}

	// An install is the mode in which versions are not compared.
	mode := versioning.ModeUpdate
	if a.release == "" {
		mode = versioning.ModeInstall
	}
	for _, co := range input.All[configv1.ClusterOperator](set) {
		verdict := versioning.Judge(&co, []configv1.OperandVersion{{Name: "operator", Version: a.release}}, mode)
		a.entries = append(a.entries, entry{
			Name: co.Name, Verdict: verdict.Outcome, Violations: append([]conditions.Violation{}, conditions.Check(co.Status)...),
			operator: &co, why: verdict.Message,
		})
	}
}

func (e entry) fails() bool {
	return e.Verdict != versioning.OutcomeReady ||
		slices.ContainsFunc(e.Violations, func(v conditions.Violation) bool { return v.Severity == conditions.SeverityError })
}
