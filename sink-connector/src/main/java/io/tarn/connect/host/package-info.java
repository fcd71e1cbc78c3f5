/** Internal: what a task learns of the Connect worker that runs it, and of its Kafka cluster. */
package io.tarn.connect.host;
