"""What `modules`, `relax` and `tvmweb` all know of TVM's files and types."""
