/** Internal: reads what each snapshot of a table changed. */
package io.tarn.log.repair;
