// Package config looks settings up across options, grains and pillar.
package config
