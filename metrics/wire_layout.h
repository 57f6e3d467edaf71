/* Constants that the encoder and the decoder share. */
#ifndef TALP_METRICS_WIRE_LAYOUT_H
#define TALP_METRICS_WIRE_LAYOUT_H

#define TALP_WIRE_MAGIC "talp-profile"

/* Each record starts with one of these; a row of the stream's table t starts with ROW + t. */
enum { TALP_RECORD_END, TALP_RECORD_TABLE, TALP_RECORD_ROW };

/* Each value starts with one of these; a whole number n is WHOLE + n. */
enum { TALP_VALUE_NAN, TALP_VALUE_INFINITY, TALP_VALUE_BITS, TALP_VALUE_WHOLE };

#endif
