// Package project holds the tests of the project's own rules: what may be imported, what must be
// pure, how much a user links, and that the manual's links lead somewhere.
package project
