"""Scoring parses against gold trees and dependencies."""
