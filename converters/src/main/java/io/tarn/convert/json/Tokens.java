package io.tarn.convert.json;

/** Where one field's value lies in each lane of a {@link JsonGroup}, and what it is. */
final class Tokens {
  final int[] from = new int[JsonGroup.MAX_LANES];
  final int[] to = new int[JsonGroup.MAX_LANES];
  final byte[] kinds = new byte[JsonGroup.MAX_LANES];
}
