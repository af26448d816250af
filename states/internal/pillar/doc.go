// Package pillar reads pillar.
package pillar
