package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/internal/text"
)

const usage = `Usage: audit [flags] PATH...

Says how the cluster is and which operators need attention, and checks the
status of each. PATH is a YAML or JSON file, a folder or archive such as a
must-gather, or - for standard input:

  oc get clusteroperators,clusterversion -o yaml | audit -

With --history it judges a whole install or upgrade, from two recordings:

  oc get clusteroperators -w -o json --show-managed-fields > operators.json &
  oc get clusterversion -w -o json --show-managed-fields > version.json &
  audit --history operators.json version.json

The exit status is 1 if the cluster is failing, an operator of the release is
not Ready, or any operator has an error. It is 2 for bad input, also if the
rest is healthy and a file with operators in it could not be read.
`

func main() {
	os.Exit(run(cli.Command{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:]))
}

type options struct {
	paths           []string
	release, format string
	now             time.Time
	history         bool
}

func run(cmd cli.Command, args []string) int {
	cmd.Name, cmd.Usage = "audit", usage
	opts, err := parse(cmd, args)
	if err != nil {
		return cmd.Fail(err)
	}
	read, forPeople := readSnapshot, audit.snapshotPage
	if opts.history {
		read, forPeople = readHistory, audit.historyPage
	}
	a, err := read(cmd, opts)
	if err != nil {
		return cmd.Fail(err)
	}
	if len(a.operators) == 0 {
		return cmd.Fail(cli.NothingIn(opts.paths, "ClusterOperator"))
	}
	if a.cluster.Release == "" && !opts.history {
		cmd.Warn("versions are not checked: give --release, or add the output of oc get clusterversion -o yaml")
	}

	var output []byte
	if opts.format == "json" {
		for _, c := range a.cluster.Problems { // the list has only operators
			cmd.Warn(describeProblem(c))
		}
		output, err = cli.JSON(a.entries())
	} else {
		output = append([]byte(cli.Incomplete(a.unread)), forPeople(a)...)
	}
	if err == nil {
		_, err = cmd.Stdout.Write(output)
	}
	switch {
	case err != nil:
		return cmd.Fail(err)
	case a.cluster.Failing || slices.ContainsFunc(a.operators, operator.fails):
		return cli.Findings
	case len(a.unread) > 0:
		return cmd.Fail(errors.New("no fault was found, but some objects could not be read; fetch again or remove " + text.List(a.unread, 3)))
	}
	return cli.OK
}

func parse(cmd cli.Command, args []string) (opts options, err error) {
	flags := flag.NewFlagSet(cmd.Name, flag.ContinueOnError)
	flags.BoolVar(&opts.history, "history", false, "judge every state in recordings of oc get -w, not only the last")
	flags.StringVar(&opts.release, "release", "", "the `version` to expect (default: the ClusterVersion's)")
	cli.TimeFlag(flags, &opts.now, "count up to this RFC 3339 `time` (default: the input's, or the present)")
	flags.StringVar(&opts.format, "o", "", "print `json` for programs")
	opts.paths, err = cmd.Parse(flags, args)
	if err == nil && opts.format != "" && opts.format != "json" {
		err = fmt.Errorf("-o is %q; use json", opts.format)
	}
	return opts, err
}

func readSnapshot(cmd cli.Command, opts options) (audit, error) {
	set, err := cmd.Read(opts.paths, input.ClusterOperator, input.ClusterVersion)
	if err != nil {
		return audit{}, err
	}
	if len(set.Recorded) > 0 {
		cmd.Warn("the input has several states of " + text.List(set.Recorded, 3) + ", and only the last is judged: use --history to judge them all")
	}
	var checked []contract.OperatorHistory
	for _, co := range input.All[configv1.ClusterOperator](set) {
		checked = append(checked, contract.OperatorHistory{Operator: &co, Violations: contract.Check(co.Status)})
	}
	given := cmp.Or(opts.now, set.Gathered)
	a := judge(set.ClusterVersion(), checked, opts.release, cmp.Or(given, time.Now()))
	a.unread = set.Unread
	if began := a.cluster.Since; given.IsZero() && !began.IsZero() && a.now.Sub(began) > 24*time.Hour {
		cmd.Warn("times count up to the present; if the input is old, say with --now when it was taken")
	}
	return a, nil
}

func readHistory(cmd cli.Command, opts options) (audit, error) {
	recorded, err := cmd.ReadHistory(opts.paths)
	if err != nil {
		return audit{}, err
	}
	checked := contract.CheckRecording(stored(recorded.Operators), stored(recorded.Versions), opts.now)
	if len(checked) == 0 {
		return audit{}, nil
	}
	for _, state := range recorded.Operators {
		if state.Deleted {
			cmd.Warn("the ClusterOperator " + state.Object.Name + " was deleted during the recording")
		}
	}
	if len(recorded.Versions) == 0 {
		cmd.Warn("upgrades are inferred from the operators' versions: add the output of oc get clusterversion -w -o json")
	}
	snapshots := checked[0].Snapshots
	end := snapshots[len(snapshots)-1].Time
	a := judge(recorded.ClusterVersion(), checked, opts.release, end)
	a.unread = recorded.Unread
	if astray := a.that(a.offRelease); len(astray) > 0 && opts.release == "" && a.cluster.Mode == contract.ModeReconcile {
		cmd.Warn("the ClusterVersion ends settled at " + a.cluster.Release + ", unlike " + text.List(names(astray), 3) +
			": if one watch stopped before the other, errors from then on may be false")
	}
	return a, nil
}

// stored returns the objects of the states that are not deletions.
func stored[V any](states []input.State[V]) []V {
	var objects []V
	for _, state := range states {
		if !state.Deleted {
			objects = append(objects, state.Object)
		}
	}
	return objects
}
