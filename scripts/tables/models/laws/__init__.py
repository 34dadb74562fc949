"""Vector and matrix laws, and laws that wrap other laws."""
