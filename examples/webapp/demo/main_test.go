package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDemonstrationShowsEachState(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out), out.String())
	t.Log(out.String())

	words := strings.Join(strings.Fields(out.String()), " ")
	for _, row := range []string{
		"NAME WANTED RUNNING READY STALLED REASON MESSAGE",
		"shop 1.0 False False SecretMissing",
		"shop 1.0 1.0 True False AsExpected",
		"shop 1.1 1.0 False False Paused",
		"shop 9.9 1.0 False True UnknownVersion",
		"shop 9.9 1.0 False False Deleting",
		"Normal AsExpected Ready=True",
		"Warning UnknownVersion Ready=False",
	} {
		assert.Contains(t, words, row)
	}
}
