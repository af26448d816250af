// Package environ reads and sets the run's environment variables.
package environ
