// Package search tests the time rules for histories of any length. It has only tests.
//
// Evaluate is pure, and its only memory is the status. With delays of a few seconds, and times taken
// relative to now and capped, the statuses that a set of moves can reach are a finite graph. The
// tests visit all of it, and print the shortest history that breaks a promise. Trouble that can stay
// hidden for ever is a cycle in that graph, and the longest that it can stay hidden is a longest path.
package search
