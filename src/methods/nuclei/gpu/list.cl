// A list is a header of 16 bytes, whose first word counts the records, and then the records. One
// kernel clears it, and a later one appends.

FUNCTION void clear_list(GLOBAL int* list) {
  if (GLOBAL_INDEX == 0) list[0] = 0;
}

// The index of room for one more record. It is counted even if it is past the list's capacity.
FUNCTION int append_to(GLOBAL int* list) { return atomic_add(list, 1); }

FUNCTION GLOBAL int4* records_of(GLOBAL int* list) { return (GLOBAL int4*)list + 1; }
