// Package service manages services.
package service
