package io.afterword.core.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BudgetTest {
  @Test
  void aLoneAccountHasItAll() {
    assertThat(ask(new Budget(3, 1).open(), 10, 1)).hasSize(3);
  }

  @Test
  void aBusyAccountLeavesAStarterForEachIdleOneButNoMoreThanItHolds() {
    assertThat(ask(open(new Budget(100, 1), 4).get(0), 200, 1)).hasSize(97);
    assertThat(ask(open(new Budget(100, 1), 500).get(0), 200, 1)).hasSize(50);
  }

  @Test
  void aQuickAccountLeavesOneStarter() {
    Budget.Account account = open(new Budget(3, 1), 10).get(0);
    account.setQuick(true);
    assertThat(ask(account, 10, 1)).hasSize(2);
  }

  @Test
  void whatComesFreeGoesToTheAccountThatHoldsLeast() {
    List<Budget.Account> accounts = open(new Budget(6, 1), 2);
    List<Budget.Claim> first = ask(accounts.get(0), 100, 1);
    List<Budget.Claim> second = ask(accounts.get(1), 100, 1);
    for (int i = 0; i < 10; i++) {
      first.remove(0).release();
    }
    assertThat(first).hasSize(3);
    assertThat(second).hasSize(3);
  }

  @Test
  void claimsLargerThanTheBudgetGoOneAtATimeBesideOtherAccounts() {
    List<Budget.Account> accounts = open(new Budget(100, 25), 2);
    List<Budget.Claim> large = ask(accounts.get(0), 3, 1000);
    assertThat(ask(accounts.get(1), 1, 10)).hasSize(1);
    for (int i = 0; i < 3; i++) {
      assertThat(large).hasSize(1);
      large.remove(0).release();
    }
  }

  @Test
  void aLargeFirstClaimIsNotOvertakenBySmallOnes() {
    for (int busy : new int[] {4, 150}) {
      List<Budget.Account> accounts = open(new Budget(100, 25), busy + 1);
      List<List<Budget.Claim>> backlogs =
          accounts.stream().limit(busy).map(account -> ask(account, 1000, 1)).toList();
      releaseOneOfEach(backlogs, 200);

      List<Budget.Claim> large = ask(accounts.get(busy), 1, 25);
      releaseOneOfEach(backlogs, 25);

      assertThat(large).as("beside %s busy accounts", busy).hasSize(1);
    }
  }

  private static void releaseOneOfEach(List<List<Budget.Claim>> backlogs, int rounds) {
    for (int i = 0; i < rounds; i++) {
      for (List<Budget.Claim> claims : backlogs) {
        if (!claims.isEmpty()) {
          claims.remove(0).release();
        }
      }
    }
  }

  private static List<Budget.Account> open(Budget budget, int count) {
    List<Budget.Account> accounts = new ArrayList<>();
    while (accounts.size() < count) {
      accounts.add(budget.open());
    }
    return accounts;
  }

  /** The list fills as the claims are granted. */
  private static List<Budget.Claim> ask(Budget.Account account, int times, long amount) {
    List<Budget.Claim> granted = new ArrayList<>();
    for (int i = 0; i < times; i++) {
      account.claim(amount, granted::add);
    }
    return granted;
  }
}
