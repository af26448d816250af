// Package pip manages Python packages.
package pip
