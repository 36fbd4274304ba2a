// Package fleet is a seeded simulation of 3,449 clusters upgrading, which its tests run.
// docs/internals/figures.md describes the model.
package fleet
