package io.tarn.convert.json;

import io.tarn.convert.source.Image;
import io.tarn.convert.source.Passage;
import io.tarn.convert.source.Shape;
import io.tarn.convert.source.Transfer;
import io.tarn.convert.source.WireType;
import io.tarn.store.column.Batch;
import io.tarn.store.column.Column;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An image of a JSON object that stays in its bytes. A scan checks the whole object and notes where
 * each value lies, expecting the layout of the last one; values are decoded only when they are
 * copied or asked for. One instance serves one place in one topic's messages. Not thread-safe.
 */
public final class JsonImage extends Image {
  private static final byte[] NOTHING = {};
  private static final ObjectLayout EMPTY =
      new ObjectLayout(List.of(), List.of(new byte[] {'{', '}'}));
  private static final int SPARE_BYTES = 1 << 16;
  private static final int MAX_STENCIL_PAUSE = 255;

  /** Stands for declared fields that an object lacks. It is never scanned into. */
  private static final Token ABSENT = new Token(EMPTY.literal(0), ObjectLayout.PLAIN);

  private final JsonMemory memory;
  private final Scanner scanner;
  private final int depth;

  /** A padded copy of the document, which the outermost image owns. */
  private byte[] bytes = NOTHING;

  private int start;
  private ObjectLayout layout = EMPTY;
  private Token[] tokens = {};
  private Literal closing = EMPTY.literal(0);
  private JsonMemory.@Nullable KnownSchema schema;

  /** Where {@link #schema} ends in {@link #bytes}, or 0 if it has not been found there. */
  private int schemaEnd;

  private @Nullable Stencil stencil;
  private int fitsInARow;
  private int stencilPause;
  private int scansToStencil;

  private @Nullable ObjectLayout shownLayout;
  private @Nullable Shape declared;
  private Shape shape = Shape.EMPTY;

  /** The tokens in the order of the shape's fields. */
  private Token[] fields = {};

  public JsonImage(JsonMemory memory) {
    this(memory, 0);
  }

  private JsonImage(JsonMemory memory, int depth) {
    this.memory = memory;
    this.scanner = memory.scanner;
    this.depth = depth;
  }

  /** Shows a document, or returns false if it does not start an object. */
  public boolean load(byte[] document) {
    int needed = document.length + Words.PADDING;
    if (needed > bytes.length || bytes.length - needed > SPARE_BYTES) {
      bytes = new byte[needed + Math.min(needed, SPARE_BYTES / 2)];
      schemaEnd = 0;
    }
    // A document that starts with the last one's schema needs neither a copy nor a search of it.
    if (schemaEnd > document.length
        || !Arrays.equals(document, 0, schemaEnd, bytes, 0, schemaEnd)) {
      schemaEnd = 0;
    }
    System.arraycopy(document, schemaEnd, bytes, schemaEnd, document.length - schemaEnd);
    bytes[document.length] = 0;
    int first = bytes[0] == '{' ? 0 : Scanner.start(bytes);
    if (bytes[first] != '{') {
      return false;
    }
    Scanner.requireEnd(bytes, scan(bytes, first), document.length);
    declare(null);
    return true;
  }

  /**
   * The type of {@code payload} if the document wraps a value as {@code JsonConverter} does, or
   * null if it does not.
   */
  public @Nullable WireType wrappedType() {
    if (!layout.isWrapper()) {
      return null;
    }
    Token token = tokens[1 - payloadField()];
    if (token.kind != Scanner.OBJECT) {
      return token.kind == Scanner.NULL ? WireType.ANY : null;
    }
    if (schema == null) {
      schema = memory.learnSchema(bytes, start + token.from, start + token.to);
    }
    return schema == null ? null : schema.type();
  }

  /** The index of a wrapper's {@code payload}. */
  public int payloadField() {
    return tokens[0].role == ObjectLayout.SCHEMA ? 1 : 0;
  }

  /** Lets go of the record's bytes. */
  public void release() {
    bytes = NOTHING;
    for (Token token : tokens) {
      if (token.child != null) {
        token.child.release();
      }
    }
  }

  private void moveTo(byte[] document, int objectStart) {
    if (bytes != document) { // A store of a reference costs the collector's barrier.
      bytes = document;
    }
    start = objectStart;
  }

  private int scan(byte[] document, int objectStart) {
    moveTo(document, objectStart);
    int end = follow();
    return end < 0 ? followNewLayout() : end;
  }

  /**
   * Returns the object's end, or -1 if it does not have the expected layout. It is too long for the
   * JIT to inline, and so is not compiled again into each caller and into itself.
   */
  private int follow() {
    byte[] text = bytes;
    int origin = start;
    int at = origin;
    for (Token token : tokens) {
      at = token.lead.pass(text, at);
      if (at < 0) {
        return -1;
      }
      token.from = at - origin;
      int first = text[at];
      int end;
      if (first == '"') {
        end = Words.endOfPlainText(text, at + 1);
        if (text[end] == '"') {
          token.kind = Scanner.STRING;
          end++;
        } else {
          end = scanner.restOfString(text, end);
          token.kind = scanner.kind;
        }
      } else if (first >= '1' && first <= '9') {
        end = Words.endOfDigits(text, at + 1);
        int next = text[end];
        if (next != '.' && (next | 0x20) != 'e') {
          token.kind = Scanner.INTEGER;
        } else {
          token.kind = Scanner.FRACTION;
          end = Scanner.fraction(text, end);
        }
      } else if ((int) Words.at(text, at) == Words.NULL) {
        token.kind = Scanner.NULL;
        end = at + 4;
      } else if ((int) Words.at(text, at) == Words.TRUE) {
        token.kind = Scanner.TRUE;
        end = at + 4;
      } else if (first == 'f' && (int) Words.at(text, at + 1) == Words.ALSE) {
        token.kind = Scanner.FALSE;
        end = at + 5;
      } else if (first == '{') {
        token.kind = Scanner.OBJECT;
        end = object(token, at);
      } else if (first > ' ') {
        end = scanner.value(text, at, depth + 1);
        token.kind = scanner.kind;
      } else {
        return -1;
      }
      token.to = end - origin;
      at = end;
    }
    return closing.pass(text, at);
  }

  private int followNewLayout() {
    ObjectLayout found = memory.layoutAt(bytes, start, depth);
    Token[] earlier = tokens;
    tokens = new Token[found.size()];
    for (int i = 0; i < tokens.length; i++) {
      tokens[i] = new Token(found.literal(i), found.role(i));
      if (i < earlier.length && earlier[i].role == tokens[i].role) {
        tokens[i].child = earlier[i].child;
      }
    }
    closing = found.literal(found.size());
    layout = found;
    shownLayout = null;
    return follow();
  }

  private int object(Token token, int at) {
    if (isScannedWithParent(token)) {
      JsonImage child = childOf(token);
      return token.role == ObjectLayout.SOURCE ? child.fitOrScan(bytes, at) : child.scan(bytes, at);
    }
    if (depth == 0 && token.role == ObjectLayout.SCHEMA) {
      if (schemaEnd == 0) {
        findSchema(at);
      }
      if (schemaEnd != 0) {
        return schemaEnd;
      }
    }
    return scanner.value(bytes, at, depth + 1);
  }

  private void findSchema(int at) {
    if (schema == null || !schema.standsAt(bytes, at)) {
      schema = memory.schemaAt(bytes, at);
    }
    schemaEnd = schema == null ? 0 : at + schema.text().length;
  }

  private int fitOrScan(byte[] document, int objectStart) {
    Stencil last = stencil;
    if (last != null && last.fits(document, objectStart)) {
      moveTo(document, objectStart);
      fitsInARow++;
      return objectStart + last.length();
    }
    return scanForStencil(document, objectStart);
  }

  /** A stencil costs a few scans, so after each that fits few objects there is a longer pause. */
  private int scanForStencil(byte[] document, int objectStart) {
    if (stencil != null) {
      stencil = null;
      stencilPause = fitsInARow >= 16 ? 0 : Math.min(MAX_STENCIL_PAUSE, 2 * stencilPause + 1);
      scansToStencil = stencilPause;
      fitsInARow = 0;
    }
    int end = scan(document, objectStart);
    if (scansToStencil-- <= 0) {
      stencil = Stencil.of(document, objectStart, end, tokens);
      scansToStencil = MAX_STENCIL_PAUSE;
    }
    return end;
  }

  private boolean isScannedWithParent(Token token) {
    return depth < 2 && (token.role == ObjectLayout.NESTED || token.role == ObjectLayout.SOURCE);
  }

  private JsonImage childOf(Token token) {
    if (token.child == null) {
      token.child = new JsonImage(memory, depth + 1);
    }
    return token.child;
  }

  @SuppressWarnings("ReferenceEquality") // An equal shape only costs a refresh.
  private void declare(@Nullable Shape newDeclared) {
    if (layout != shownLayout || newDeclared != declared) {
      refresh(newDeclared);
    }
  }

  private void refresh(@Nullable Shape newDeclared) {
    shape = newDeclared == null ? layout.shape() : newDeclared.including(layout.names());
    fields = newDeclared == null ? tokens : new Token[shape.size()];
    for (int i = 0; newDeclared != null && i < shape.size(); i++) {
      int index = layout.shape().indexOf(shape.field(i).name());
      fields[i] = index < 0 ? ABSENT : tokens[index];
    }
    shownLayout = layout;
    declared = newDeclared;
  }

  @Override
  public Shape shape() {
    return shape;
  }

  @Override
  public boolean isNull(int field) {
    return fields[field].kind == Scanner.NULL;
  }

  @Override
  public @Nullable Object get(int field) {
    return isNull(field) ? null : Json.valueAt(bytes, start + fields[field].from);
  }

  @Override
  public @Nullable String text(int field) {
    Token token = field < 0 ? ABSENT : fields[field];
    return stencil != null && token.pinnedText != null ? token.pinnedText : textOf(token);
  }

  private @Nullable String textOf(Token token) {
    if (!token.isText()) {
      return null;
    }
    String text = token.text(bytes, start);
    if (stencil != null) {
      stencil.fix(bytes, start, token.from, token.to);
      token.pinnedText = text;
    }
    return text;
  }

  @Override
  public @Nullable Image child(int field) {
    return field < 0 || fields[field].kind != Scanner.OBJECT
        ? null
        : child(field, shape.field(field).type());
  }

  /** The field's object as a given type, or null if it holds none. */
  public @Nullable Image child(int field, WireType type) {
    Token token = fields[field];
    if (token.kind != Scanner.OBJECT) {
      return null;
    }
    JsonImage child = childOf(token);
    if (!isScannedWithParent(token)) {
      child.scan(bytes, start + token.from);
    }
    child.declare(type.declaredShape());
    return child;
  }

  /** Where the field's value lies in the document, or null if it is only declared. */
  public Outline.@Nullable Span span(int field) {
    Token token = fields[field];
    return token == ABSENT ? null : new Outline.Span(start + token.from, start + token.to);
  }

  @Override
  public int copyPlain(Passage[] passages, int from, Batch batch, int row) {
    return JsonCells.copyPlain(bytes, start, fields, passages, from, batch, row);
  }

  @Override
  public boolean copy(int field, Transfer transfer, Column column, int row) {
    Token token = fields[field];
    return JsonCells.copy(
        bytes,
        start + token.from,
        start + token.to,
        token.kind,
        memory.numbers,
        transfer,
        column,
        row);
  }
}
